"""The order of results, and their scores."""

import io
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from app.retrieval import search
from app.retrieval.ranking import Ranking, rank
from app.retrieval.recipes import Recipe
from app.retrieval.search import MOST_OVERTAKEN, best_matches, rescored
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from models.matching.evidence import Weights
from tests.library import picture
from tests.photos import view
from tests.samples.edits import as_jpeg


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 9)), min_size=1, max_size=40))
def test_a_result_stands_above_a_better_scoring_one_only_by_a_little_and_for_a_better_total(pairs):
    scores, totals = np.array(pairs).T
    matches = best_matches([None], [Ranking(np.arange(len(pairs)), totals, scores, scores)])
    assert sorted((it.frame_id, it.score) for it in matches) == list(enumerate(scores))
    for position, earlier in enumerate(matches):
        for later in (it for it in matches[position:] if it.score > earlier.score):
            assert earlier.score >= later.score - MOST_OVERTAKEN and earlier.total >= later.total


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
    other = Recipe(Weights(resemblance=20, confirmation=0))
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
