import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.catalogue import contents, derived
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, rebuild
from indexer.indexes import picture_index
from indexer.indexes.picture_index import SEGMENTS
from indexer.indexes.reader import Reader
from indexer.indexes.segment import MERGE_SHARE, MOST_FRAMES, Hits, Segment, merge_runs, rows_of
from models.words.match_kernel import code_words


@given(st.lists(st.integers(1, MOST_FRAMES), max_size=30))
def test_merging_keeps_every_segment_in_order_and_none_grows_too_large(sizes):
    runs = merge_runs(sizes, MOST_FRAMES)
    assert [index for run in runs for index in run] == list(range(len(sizes)))
    merged = [sum(sizes[run.start : run.stop]) for run in runs]
    assert max(merged, default=0) <= MOST_FRAMES
    assert [len(run) for run in merge_runs(merged, MOST_FRAMES)] == [1] * len(merged)


def test_frames_that_come_one_at_a_time_make_few_segments():
    sizes = []
    for _ in range(3000):
        sizes.append(1)
        sizes = [sum(sizes[run.start : run.stop]) for run in merge_runs(sizes, MOST_FRAMES)]
        assert len(sizes) <= 1 + np.log(3000) / -np.log(MERGE_SHARE)


@settings(max_examples=10)
@given(
    st.lists(st.integers(0, 17), min_size=1, max_size=3, unique=True), st.sets(st.integers(0, 17), min_size=1)
)
def test_segments_answer_alike_whole_apart_and_merged(album, cuts, kept):
    snapshot = Reader(Collection(album.collection)).snapshot()
    catalogue, vocabulary, [whole] = snapshot.catalogue, snapshot.vocabulary, snapshot.segments
    parts = [
        Segment.build(catalogue, vocabulary, it) for it in np.split(whole.frame_ids, sorted(cuts)) if len(it)
    ]
    living = whole.frame_ids[sorted(kept)]
    allowed = np.isin(np.arange(whole.frame_ids[-1] + 1), living)
    [(_, encoding)] = contents.encodings(catalogue, whole.frame_ids[:1])
    words = code_words(encoding.keypoints, vocabulary.codebook, 3)

    for ask in (
        lambda it, mask: it.by_words(words, np.ones(len(words.words)), 18, mask, 5),
        lambda it, mask: it.by_embedding(vocabulary.embed(encoding.appearance.features), mask, 5),
    ):
        expected = ask(whole, allowed)
        apart = Hits.merge([ask(part, allowed) for part in parts], 5)
        for found in (apart, ask(Segment.merge(parts, living), np.ones_like(allowed))):
            assert found.frame_ids.tolist() == expected.frame_ids.tolist()
            assert found.scores == pytest.approx(expected.scores, abs=1e-5)


def test_a_long_build_that_is_stopped_keeps_its_full_segments(album_collection, monkeypatch):
    collection, build = Collection(album_collection), Segment.build
    with collection.catalogue.writing():
        collection.catalogue.put("published", {})

    def stopped_at_the_third(catalogue, vocabulary, frame_ids, *options):
        if frame_ids[0] > 10:
            raise KeyboardInterrupt
        return build(catalogue, vocabulary, frame_ids, *options)

    monkeypatch.setattr(picture_index, "MOST_FRAMES", 5)
    monkeypatch.setattr(Segment, "build", stopped_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        rebuild(Builder(collection), [SEGMENTS])
    piece = derived.published(collection.catalogue)["segments"]
    assert (len(piece.names[1:]), piece.notes["last_frame_id"]) == (2, 10)
    assert derived.is_whole(collection)
    assert derived.stale(collection.catalogue, [SEGMENTS])


def test_a_collection_gets_short_codes_once_it_is_large_and_keeps_them_as_it_shrinks(
    album_collection, monkeypatch
):
    collection = Collection(album_collection)
    catalogue, reader = collection.catalogue, Reader(collection)
    frame_ids = contents.frame_ids(catalogue)
    monkeypatch.setattr(picture_index, "SHORT_FROM", len(frame_ids) - 1)
    for doomed in frame_ids[:1], frame_ids[1:10]:
        with catalogue.writing():
            for frame_id in doomed.tolist():
                catalogue.execute("DELETE FROM frames WHERE id = ?", [frame_id])
        rebuild(Builder(collection), [SEGMENTS])
        snapshot, living = reader.snapshot(), contents.frame_ids(catalogue)
        [segment] = snapshot.segments
        assert segment.words.is_short and segment.frame_ids.tolist() == living.tolist()
        own = contents.keypoints(catalogue, living[-1:])[living[-1]]
        assert living[-1] in snapshot.by_words(own, np.ones(frame_ids[-1] + 1, bool), 1).frame_ids


def test_no_frame_has_a_row_among_none():
    assert rows_of(np.zeros(0, np.int64), np.array([3, 5])).tolist() == [-1, -1]
