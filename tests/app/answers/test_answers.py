"""What search, classify and geocode promise of any collection."""

import io

import pytest

from app.retrieval.ranking import POOL
from indexer.errors import Conflict
from indexer.filters.filters import Filters
from indexer.indexes import classes
from tests.library import picture


def asked(library, number):
    return library.engine.read(io.BytesIO(picture(number)))


def test_a_collection_of_one_image_answers_and_says_what_it_cannot(library):
    library.fill("only.jpg")
    (result,) = library.search(10)
    assert (result.path, result.verified) == ("only.jpg", True)
    for question, cure in (library.engine.classify, "label column"), (library.engine.geocode, "GPS tags"):
        with pytest.raises(Conflict, match=cure):
            question(asked(library, 10))


def test_labels_never_change_the_default_ranking(library):
    library.fill(*(f"{number % 3}/{number}.jpg" for number in range(20)))
    labelled = [(it.id, it.score) for it in library.search(22)]
    library.index(library.folder, labels="none")
    assert [(it.id, it.score) for it in library.search(22)] == labelled


def test_a_pair_scores_alike_in_a_small_collection_a_larger_one_and_a_comparison(library):
    def scores():
        return [
            next(it.score for it in library.search(number, k=99) if it.path == "0.jpg") for number in (30, 31)
        ]

    library.fill("0.jpg", "1.jpg")
    small = scores()
    library.fill(*(f"{number}.jpg" for number in range(25)))
    compared = [library.engine.compare(asked(library, it), asked(library, 0)).score for it in (30, 31)]
    assert small[0] > 0.9 and small[1] < 0.4
    assert scores() == pytest.approx(small, abs=0.1)
    assert compared == pytest.approx(small, abs=0.1)


@pytest.mark.parametrize("mode", ["auto", "instance", "similar", "category"])
def test_filters_groups_and_pages_reach_past_the_pool_of_candidates(library, monkeypatch, mode):
    monkeypatch.setattr("app.retrieval.ranking.POOL", POOL // 25)
    ids = library.fill(*(f"{number % 5}/{number}.jpg" for number in range(25)))
    everything = library.search(30, k=99, mode=mode)
    assert sorted(it.id for it in everything) == sorted(ids.values())
    assert everything[0].score == max(it.score for it in everything)
    assert library.search(30, k=7, offset=11, mode=mode) == everything[11:18]
    assert [it.label for it in library.search(30, mode=mode, filters=Filters(labels=("3",)))] == ["3"] * 5
    assert sorted(it.label for it in library.search(30, mode=mode, group_by="label")) == list("01234")


def test_neighbours_vote_where_there_are_more_classes_than_s3r_takes(library, monkeypatch):
    monkeypatch.setattr(classes, "MOST_CLASSES", 3)
    library.fill(*(f"product-{number}/{number}.jpg" for number in range(6)))
    assert library.engine.reader.snapshot().classes is None
    known, stranger = (library.engine.classify(asked(library, it)).predictions[0] for it in (14, 7))
    assert (known.label, known.probability > 0.9, stranger.probability < 0.3) == ("product-4", True, True)


def test_a_video_is_one_piece_of_evidence_however_many_of_its_frames_vote(data, library):
    clip = (data / "video" / "iphone_with_gps.mov").read_bytes()
    library.put("clip.mov", clip)
    library.index(library.folder)
    answer = library.engine.geocode(library.engine.read(io.BytesIO(clip)))
    assert [(it.path, it.verified) for it in answer.evidence] == [("clip.mov", True)]
    assert (answer.estimate.lat, answer.estimate.lon) == pytest.approx((27.1281, 100.2508))


def test_a_thing_with_many_pictures_has_them_all_verified(library):
    for number in range(18):
        library.put(f"{number}.jpg", 10 * number)
    library.index(library.folder)
    assert [it.verified for it in library.search(200)] == [True] * 18
