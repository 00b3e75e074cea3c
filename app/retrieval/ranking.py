"""Ranking a collection's frames for one picture: each stage spends more on fewer candidates."""

from dataclasses import dataclass, field

import numpy as np

from app.retrieval.candidates import Candidates, ProbeVectors, has_windows
from app.retrieval.overlay import by_words, pairing_beyond_overlay, pairing_by_looks
from app.retrieval.pairing import Pairing
from app.retrieval.query import Probe
from app.retrieval.recipes import Recipe, search_recipe
from app.retrieval.scorer import Scorer
from indexer.filters.filters import EVERYTHING
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Ints, Mask, among, largest
from models.matching.evidence import probability
from models.matching.neighbourhood import Neighbourhood
from models.matching.verification import Geometry
from models.siglip.windows import GRID, STORED

# Candidates from the vectors. Half as many more come from the words.
POOL = 100
# The best candidates, which are compared patch by patch.
SHORTLIST = 80
# Results are measured in full so many at a time: a default page, and a few to spare.
BATCH = 25
# The best by words are checked by geometry however they look. Words tell pages of text apart poorly.
CHECKED_BY_WORDS, CHECKED_PAGES = 6, 60
# Other results are checked from this total, a score of 0.02. A check costs about half a millisecond.
CHECKED_FROM = -4.0
# A window whose cosine beats the whole picture's by this much is given as the part that matches.
WINDOW_MARGIN = 0.1


@dataclass(frozen=True)
class Ranking:
    """(N,) frames by falling `totals`, and the `scores` that those give. `cosines` are of the plain embeddings.

    Past the first batch some totals are estimates, which the `pool` can settle. `windows` has the part of a
    frame that matches better than the whole: left, top, right and bottom, as fractions.
    """

    frame_ids: Ints
    totals: Floats
    scores: Floats
    cosines: Floats
    verified: dict[int, Geometry] = field(default_factory=dict)
    windows: dict[int, Floats] = field(default_factory=dict)
    pool: "CandidatePool | None" = None


_NOTHING = Ranking(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0))


class CandidatePool:
    """A probe's candidates, which are measured in full only as they come near the top."""

    def __init__(
        self, candidates: Candidates, scorer: Scorer, recipe: Recipe, neighbourhood: Neighbourhood | None
    ) -> None:
        """Without a `neighbourhood`, the best of these candidates make it."""
        self._candidates, self._scorer = candidates, scorer
        self._is_measured = np.zeros(len(candidates.frame_ids), bool)
        scorer.compare_patches(candidates.frame_ids[largest(scorer.totals(candidates), SHORTLIST)])
        scorer.check_for_mirror_image(candidates)
        if neighbourhood is None:
            self.measure(largest(scorer.totals(candidates), BATCH))
            weights = (
                recipe.with_text if recipe.with_text and candidates.has_text.any() else recipe.without_text
            )
            neighbourhood = Neighbourhood.of(candidates.vectors, scorer.totals(candidates), weights.lift)
        self.neighbourhood = neighbourhood

    def measure(self, rows: Ints) -> None:
        frame_ids = self._candidates.frame_ids[rows]
        self._scorer.compare_patches(frame_ids)
        self._scorer.check(frame_ids[self._scorer.totals(self._candidates[rows]) > CHECKED_FROM])
        self._is_measured[rows] = True

    def ranking(self, rows: Ints | None = None) -> Ranking:
        """Of these rows or all, measured until the best batch of them is measured in full."""
        rows = np.arange(len(self._is_measured)) if rows is None else rows
        while True:
            totals = self.neighbourhood.lifted(
                self._candidates.vectors, self._scorer.totals(self._candidates)
            )
            rows = rows[largest(totals[rows], len(rows))]
            if not len(unmeasured := rows[:BATCH][~self._is_measured[rows[:BATCH]]]):
                break
            self.measure(unmeasured)
        ranked, totals = self._candidates[rows], totals[rows]
        verified, windows = self._scorer.verified, _best_windows(ranked)
        return Ranking(
            ranked.frame_ids, totals, probability(totals), ranked.plain_cosines, verified, windows, self
        )

    def without(self, frame_ids: Ints) -> Ranking:
        """The ranking of all but these frames."""
        return self.ranking(np.flatnonzero(~among(self._candidates.frame_ids, frame_ids)))


def rank(
    snapshot: Snapshot,
    probe: Probe,
    allowed: Mask,
    recipe: Recipe,
    neighbourhood: Neighbourhood | None = None,
) -> Ranking:
    """A pool of candidates from among the allowed frames. A search's later pools keep its first `neighbourhood`."""
    if not allowed.any():
        return _NOTHING
    with_text = recipe.with_text is not None and has_windows(snapshot)
    probe.begin_appearance(with_text)
    scorer, by_keypoints = _search_words(snapshot, probe, allowed, recipe)
    vectors = ProbeVectors(snapshot, probe, with_text)
    # Without vectors to go by, any frames fill the pool.
    others = vectors.nearest(allowed, POOL) if recipe.uses("embedding") else np.flatnonzero(allowed)[:POOL]
    candidates = vectors.stored(np.union1d(by_keypoints, others))
    if not len(candidates.frame_ids):
        return _NOTHING
    if not scorer.verified:
        scorer.check(
            candidates.frame_ids[largest(candidates.word_scores, int(CHECKED_PAGES * scorer.page_likeness))]
        )
    return CandidatePool(candidates, scorer, recipe, neighbourhood).ranking()


def rank_as_searched(snapshot: Snapshot, probe: Probe, frame_ids: Ints) -> Ranking:
    """Sorted frames, with the scores and verdicts that a search of everything would give them."""
    pairing = pairing_beyond_overlay(snapshot, probe, snapshot.mask(EVERYTHING))
    by_words(snapshot, probe, pairing.own.keypoints, snapshot.mask(EVERYTHING), 0)
    pairs = ProbeVectors(snapshot, probe, with_text=True).stored(frame_ids)
    return score_pairs(snapshot, probe, pairs, pairing)


def score_pairs(snapshot: Snapshot, probe: Probe, pairs: Candidates, pairing: Pairing) -> Ranking:
    """Measure them in full, and lift them by the neighbourhood of the probe's search of everything."""
    recipe = search_recipe(snapshot)
    scorer = Scorer(pairing, recipe)
    pool = rank(snapshot, probe, snapshot.mask(EVERYTHING), recipe).pool
    alone = Neighbourhood.of(pairs.vectors, pairs.cosines, lift=0)
    scorer.check(pairs.frame_ids)
    scorer.compare_patches(pairs.frame_ids)
    return CandidatePool(pairs, scorer, recipe, pool.neighbourhood if pool else alone).ranking()


def rank_by_class(snapshot: Snapshot, probe: Probe, allowed: Mask) -> Ranking:
    """By S3R vector. Even a picture of nothing in the collection falls in some class, so it scores less."""
    features = probe.appearance().features
    hits = snapshot.by_class(features, allowed, POOL)
    if not len(hits.frame_ids) or snapshot.classes is None:
        return _NOTHING
    embedding = snapshot.embed(features)
    cosines = snapshot.embeddings(hits.frame_ids) @ embedding
    examples = snapshot.embeddings(snapshot.classes.likeliest_examples(features))
    known = snapshot.classes.familiarity(features, examples @ embedding)
    return Ranking(hits.frame_ids, hits.scores, hits.scores.clip(0, 1) * known, cosines)


def _search_words(snapshot: Snapshot, probe: Probe, allowed: Mask, recipe: Recipe) -> tuple[Scorer, Ints]:
    """The probe's scorer, and the frames that share most words with it. The models run meanwhile."""
    if not recipe.uses("inliers"):
        return Scorer(pairing_by_looks(snapshot, probe), recipe), np.zeros(0, np.int64)
    pairing = pairing_beyond_overlay(snapshot, probe, allowed)
    frame_ids = by_words(snapshot, probe, pairing.own.keypoints, allowed, (POOL + 1) // 2).frame_ids
    scorer = Scorer(pairing, recipe)
    scorer.check(frame_ids[:CHECKED_BY_WORDS])
    return scorer, frame_ids


def _best_windows(candidates: Candidates) -> dict[int, Floats]:
    cosines = candidates.window_cosines
    rows = np.flatnonzero(cosines.max(axis=1, initial=0) > cosines[:, 0] + WINDOW_MARGIN)
    return {int(candidates.frame_ids[row]): STORED[cosines[row].argmax()] / GRID for row in rows}
