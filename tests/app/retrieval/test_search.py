"""The order of results, and their scores."""

import io
from unittest.mock import patch

import pytest
from PIL import Image, ImageOps

from app.retrieval import search
from app.retrieval.ranking import rank
from app.retrieval.recipes import Recipe
from app.retrieval.search import best_matches, rescored
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from models.matching.evidence import Weights
from tests.library import picture
from tests.photos import view
from tests.samples.edits import as_jpeg


@pytest.mark.parametrize("mode", ["auto", "instance", "similar"])
def test_scores_never_rise_from_one_result_or_page_to_the_next(library, monkeypatch, mode):
    monkeypatch.setattr("app.retrieval.ranking.POOL", 4)
    library.fill(*(f"{number}.jpg" for number in range(20)))
    pages = [library.search(30, k=6, offset=offset, mode=mode) for offset in range(0, 20, 6)]
    scores = [it.score for page in pages for it in page]
    assert len(scores) == 20 and scores == sorted(scores, reverse=True)


def test_min_score_ends_a_search_without_ranking_the_rest_of_the_collection(library, monkeypatch):
    monkeypatch.setattr("app.retrieval.ranking.POOL", 2)
    library.fill(*(f"{number}.jpg" for number in range(20)))
    with patch.object(search, "rank", side_effect=rank) as ranked:
        found = library.search(30, k=99, min_score=0.9)
    assert {it.path for it in found} == {"0.jpg", "10.jpg"}
    assert ranked.call_count == 2


def test_matches_of_another_recipe_are_rescored_as_a_comparison_scores_them(library):
    library.fill(*(f"{number}.jpg" for number in range(6)))
    engine, snapshot = library.engine, library.engine.reader.snapshot()
    query = engine.read(io.BytesIO(picture(31)))
    other = Recipe(Weights({"embedding": 1, "resemblance": 20}))
    found = best_matches(query.probes, [rank(snapshot, query.probes[0], snapshot.mask(EVERYTHING), other)])
    assert len(found) == 6
    for match in rescored(snapshot, found):
        (record,) = filtered.by_frame_ids(snapshot.catalogue, [match.frame_id], EVERYTHING)
        comparison = engine.compare(query, engine.recall(record.id))
        assert match.score == pytest.approx(comparison.score, abs=0.02)
        assert bool(match.geometry) == comparison.verified


@pytest.mark.parametrize("name", ["astronaut", "camera", "china", "flower"])
def test_a_crop_finds_its_original_before_a_closer_shot_of_the_same_thing(library, name):
    def middle(shot, share):
        return ImageOps.fit(shot, (480, 480), bleed=(1 - share) / 2)

    scene = middle(view(name), 1)
    library.put("original.jpg", as_jpeg(scene).getvalue())
    library.put("closer.jpg", as_jpeg(middle(scene.rotate(15, Image.Resampling.BICUBIC), 0.65)).getvalue())
    library.index(library.folder)
    engine = library.engine
    found = engine.search(engine.read(as_jpeg(middle(scene, 0.33))), search.SearchOptions()).results
    assert [(it.path, it.verified) for it in found] == [("original.jpg", True), ("closer.jpg", True)]
