import numpy as np
import pytest

from indexer.catalogue import contents
from indexer.catalogue.derived import Builder, published, rebuild
from indexer.indexes.reader import Reader
from indexer.passes import runner
from indexer.passes.siglip import SIGLIP, parts
from indexer.passes.siglip import index as text_index
from indexer.passes.siglip import store as text_vectors
from indexer.passes.siglip.index import TEXT, WINDOWS
from models.arrays import unit


def add_frames(catalogue, random, count):
    """Vectors that lie close together, as pictures' do."""
    with catalogue.writing():
        for vector in unit(1 + random.standard_normal((count, 768))):
            frame_id = contents.last_frame_id(catalogue) + 1
            catalogue.execute("INSERT INTO contents VALUES (?, 'image', 1)", [frame_id])
            catalogue.execute("INSERT INTO frames VALUES (NULL, ?, 0, 1, 1, NULL)", [frame_id])
            text_vectors.store(catalogue, frame_id, vector)
        runner.record(SIGLIP, catalogue, dict.fromkeys(contents.frame_ids(catalogue).tolist()), frame_id)


def divide_from(monkeypatch, frames):
    for module in parts, text_index:
        monkeypatch.setattr(module, "DIVIDED_FROM", frames)


@pytest.mark.parametrize("seed", range(3))
def test_however_it_grows_and_shrinks_its_shortlist_holds_the_best(library, monkeypatch, seed):
    monkeypatch.setattr(text_index, "MOST_FRAMES", 300)
    divide_from(monkeypatch, 100)
    catalogue, random = library.collection.catalogue, np.random.default_rng(seed)
    reader = Reader(library.collection, [TEXT])
    runner.turn(SIGLIP, catalogue, on=True)
    for _ in range(12):
        add_frames(catalogue, random, random.choice([1, 5, 60, 400]))
        first = int(random.integers(contents.last_frame_id(catalogue)))
        doomed = [first, first + int(random.choice([0, 20, 300]))]
        catalogue.execute("DELETE FROM contents WHERE hash + 0 > ? AND hash + 0 <= ?", doomed)
        rebuild(Builder(library.collection), [TEXT])

        index = reader.snapshot().piece(TEXT)
        frame_ids, vectors = text_vectors.read(catalogue, contents.frame_ids(catalogue))
        held = np.concatenate([frame_ids[:0], *(part.frame_ids for part in index.parts)])
        assert (np.diff(held) > 0).all() and np.isin(frame_ids, held).all()
        assert len(frame_ids) >= 0.75 * len(held)
        allowed = np.zeros(contents.last_frame_id(catalogue) + 1, bool)
        allowed[frame_ids] = random.random(len(frame_ids)) < 0.7
        sentence = unit(random.standard_normal(768, np.float32))
        best = frame_ids[np.argsort(-vectors @ sentence)]
        shortlist = index.shortlist(sentence, allowed, 30).frame_ids
        assert allowed[shortlist].all() and np.isin(best[allowed[best]][:10], shortlist).all()
    assert len(published(catalogue)[TEXT.kind].names) < 12


@pytest.mark.parametrize("divided_from", [100, 1000])
def test_a_frame_is_found_by_any_of_its_windows_and_one_without_windows_by_its_whole(
    library, monkeypatch, divided_from
):
    divide_from(monkeypatch, divided_from)
    catalogue, random = library.collection.catalogue, np.random.default_rng(0)
    runner.turn(SIGLIP, catalogue, on=True)
    add_frames(catalogue, random, 200)
    frame_ids, wholes = text_vectors.read(catalogue, contents.frame_ids(catalogue))
    windows = unit(wholes[:, None] + 0.02 * random.standard_normal((200, 9, 768)))
    with catalogue.writing():
        for row in range(1, 200):
            text_vectors.store(catalogue, int(frame_ids[row]), wholes[row], windows[row])
    rebuild(Builder(library.collection), [TEXT, WINDOWS])
    snapshot = Reader(library.collection, [TEXT, WINDOWS]).snapshot()
    by_whole, by_window, allowed = snapshot.piece(TEXT), snapshot.piece(WINDOWS), np.ones(201, bool)

    assert by_whole.mean == pytest.approx(wholes.mean(axis=0), abs=0.003)
    assert by_whole.shortlist(wholes[0], allowed, 1).frame_ids.tolist() == [1]
    for row, window in random.integers([1, 0], [200, 9], (20, 2)):
        centred = unit(windows[row, window] - by_whole.mean)
        assert by_window.shortlist(centred, allowed, 3).frame_ids[0] == frame_ids[row]
        allowed[frame_ids[row]] = False
        assert frame_ids[row] not in by_window.shortlist(centred, allowed, 3).frame_ids
        allowed[frame_ids[row]] = True


def test_a_large_part_is_divided_and_a_search_reads_only_enough_cells_for_its_filter(library, monkeypatch):
    catalogue, random = library.collection.catalogue, np.random.default_rng(0)
    runner.turn(SIGLIP, catalogue, on=True)
    add_frames(catalogue, random, 900)
    rebuild(Builder(library.collection), [TEXT])
    divide_from(monkeypatch, 900)
    add_frames(catalogue, random, 1)
    rebuild(Builder(library.collection), [TEXT])
    index = Reader(library.collection, [TEXT]).snapshot().piece(TEXT)
    assert [part.is_divided for part in index.parts] == [True, False]

    frame_ids, vectors = text_vectors.read(catalogue, np.arange(1, 902, 30))
    everything, few = np.ones(902, bool), np.isin(np.arange(902), frame_ids)
    for frame_id, centred in zip(frame_ids, unit(vectors - index.mean), strict=True):
        found = index.shortlist(centred, everything, 901, read=200).frame_ids
        assert found[0] == frame_id and len(found) < 500
        assert sorted(index.shortlist(centred, few, 901, read=200).frame_ids) == frame_ids.tolist()
