"""Search by picture in a collection that has SigLIP's vectors, for all of its pictures or only some."""

import io

import pytest

from app.upkeep.indexing import IndexRequest
from app.upkeep.passes import run_passes
from indexer.passes.runner import turn
from indexer.passes.siglip import SIGLIP
from tests.library import picture

pytestmark = pytest.mark.slow


def pass_over(library):
    turn(SIGLIP, library.collection.catalogue, True)
    run_passes(IndexRequest(library.root))


def scores(library, number, **options):
    return {it.path: it.score for it in library.search(number, **options)}


def test_siglip_changes_the_scores_and_a_comparison_agrees_with_them(library):
    library.fill(*(f"{number}.jpg" for number in range(8)))
    without = scores(library, 33, mode="similar")
    pass_over(library)
    assert scores(library, 33, mode="similar") != without
    engine = library.engine
    query, results = engine.read(io.BytesIO(picture(33))), library.search(33)
    assert (results[0].path, results[0].score > 0.9, results[1].score < 0.2) == ("3.jpg", True, True)
    compared = [engine.compare(query, engine.recall(it.id)).score for it in results]
    assert compared == pytest.approx([it.score for it in results], abs=0.02)

    turn(SIGLIP, library.collection.catalogue, False)
    library.index(library.folder)
    assert scores(library, 33, mode="similar") == without


@pytest.mark.parametrize("mode", ["auto", "similar"])
def test_a_picture_that_the_pass_has_not_reached_is_neither_buried_nor_favoured(library, mode):
    library.fill(*(f"{number}.jpg" for number in range(5)))
    pass_over(library)
    for number in range(5, 10):
        library.put(f"{number}.jpg", number)
    library.index(library.folder)
    for number in 0, 3, 5, 8:
        best, second, *_ = library.search(30 + number, mode=mode)
        assert (best.path, best.score > 0.8, second.score < 0.3) == (f"{number}.jpg", True, True)


def test_views_of_one_subject_all_match_in_a_collection_of_nothing_else(library):
    for number in range(12):
        library.put(f"{number}.jpg", 10 * number + 3)
    library.index(library.folder)
    pass_over(library)
    assert min(scores(library, 203, mode="similar").values()) > 0.8
    assert max(scores(library, 200).values()) < 0.2
