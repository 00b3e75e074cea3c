"""Ranking a collection's frames for one picture: each stage spends more on fewer candidates."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from app.retrieval.geometry import TO_VERIFY, Verifier
from app.retrieval.overlay import by_words, pairing_beyond_overlay, pairing_by_looks
from app.retrieval.query import Probe
from app.retrieval.scorer import Candidates, Scorer
from app.schemas import Mode
from app.stages import timed
from indexer.indexes.segment import Hits
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Ints, Mask, largest
from models.matching.evidence import Weights, expansion
from models.matching.verification import Geometry

# Candidates from the embeddings, and at most as many from the words.
POOL = 100
# The best of those are compared patch by patch, at a tenth of a millisecond each.
SHORTLIST = 30
# A picture that looks less like the query than this is checked only if its words speak for it.
WORTH_CHECKING = 0.9

# Its threads mostly wait for the model, and are started only as searches overlap.
_beside = ThreadPoolExecutor(256, "neighbours")


@dataclass(frozen=True)
class Recipe:
    weights: Weights = field(default_factory=Weights)
    shortlist: int = SHORTLIST
    to_verify: int = TO_VERIFY
    second_looks: bool = True
    """Whether to look for a faint match or a mirror image, where the first pass leaves doubt."""


_GEOMETRY_ALONE = Weights(
    embedding=0, resemblance=0, order=0, colour=0, aligned_colour=0, expansion=0, halfway=0.7
)
RECIPES: dict[Mode, Recipe] = {
    "auto": Recipe(),
    "similar": Recipe(Weights(words=0, geometry=0, confirmation=0)),
    "instance": Recipe(_GEOMETRY_ALONE, to_verify=4 * TO_VERIFY),
}


@dataclass(frozen=True)
class Ranking:
    """(N,) frames by falling `totals`, which sum all their evidence, and query expansion's too.

    Each of the `scores` is the frame's own pair's, so they need not fall. Far down the ranking they are
    estimates, until `settled`.
    """

    frame_ids: Ints
    totals: Floats
    scores: Floats
    cosines: Floats
    verified: dict[int, Geometry] = field(default_factory=dict)
    scorer: Scorer | None = None
    candidates: Candidates | None = None
    expansions: Floats | None = None


_NOTHING = Ranking(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0))


def rank(snapshot: Snapshot, probe: Probe, allowed: Mask, recipe: Recipe) -> Ranking:
    """A pool of candidates from among the allowed frames."""
    weights = recipe.weights
    if not allowed.any():
        return _NOTHING

    # Words and their geometry come first, while the model and the search for neighbours run on other threads.
    neighbours = _begin_neighbours(snapshot, probe, allowed) if weights.embedding else None
    if weights.words or weights.geometry:
        pairing = pairing_beyond_overlay(snapshot, probe, allowed)
    else:
        pairing = pairing_by_looks(snapshot, probe)
    scorer = Scorer(pairing, weights)
    verifier = Verifier(scorer, recipe.to_verify if weights.geometry else 0)
    hits = (
        by_words(snapshot, probe, pairing.own.keypoints, allowed, POOL)
        if weights.words
        else Hits.merge([], 0)
    )
    _verify_by_words(verifier, hits, recipe)

    embedding, others = neighbours.result() if neighbours else _fill_up(allowed, hits)
    frame_ids = np.union1d(hits.frame_ids, others)
    embeddings = snapshot.embeddings(frame_ids)
    cosines = np.zeros(len(frame_ids)) if embedding is None else embeddings @ embedding
    pool = Candidates(frame_ids, cosines, probe.by_words.scores_of(frame_ids))

    looks = _compare_patches(scorer, pool, recipe)
    _verify_by_looks(verifier, pool, looks, WORTH_CHECKING if scorer.has_compared else 0, recipe)
    evidence = scorer.weigh(pool)
    scores = scorer.scores(evidence)
    expansions: Floats = np.zeros(len(frame_ids))
    if embedding is not None and weights.expansion:
        expansions = weights.expansion * expansion(embedding, embeddings, weights.score(evidence.totals))

    totals = evidence.totals + expansions
    order = largest(totals, len(totals))
    return Ranking(
        frame_ids[order],
        totals[order],
        scores[order],
        evidence.cosines[order],
        scorer.verified,
        scorer,
        pool[order],
        expansions[order],
    )


def settled(ranking: Ranking, rows: Ints) -> Ranking:
    """Those rows, in that order, with all measured of each pair that comparing it on its own would measure."""
    scorer = ranking.scorer
    assert scorer and ranking.candidates and ranking.expansions is not None
    candidates = ranking.candidates[rows]
    evidence = scorer.settle(candidates)
    totals = evidence.totals + ranking.expansions[rows]
    return Ranking(candidates.frame_ids, totals, scorer.scores(evidence), evidence.cosines, scorer.verified)


def rank_by_class(snapshot: Snapshot, probe: Probe, allowed: Mask) -> Ranking:
    """By S3R vector. Even a picture of nothing in the collection falls in some class, so it scores less."""
    features = probe.appearance().features
    hits = snapshot.by_class(features, allowed, POOL)
    if not len(hits.frame_ids) or snapshot.classes is None:
        return _NOTHING
    cosines = snapshot.embeddings(hits.frame_ids) @ snapshot.embed(features)
    known = snapshot.classes.familiarity(features, cosines.max())
    return Ranking(hits.frame_ids, hits.scores, hits.scores.clip(0, 1) * known, cosines)


def _begin_neighbours(snapshot: Snapshot, probe: Probe, allowed: Mask) -> Future[tuple[Floats, Ints]]:
    """The probe's embedding, and the frames nearest to it."""

    def neighbours() -> tuple[Floats, Ints]:
        embedding = snapshot.embed(probe.appearance().features)
        with timed("neighbours"):
            search = partial(snapshot.by_embedding, embedding)
            return embedding, probe.by_embedding.best(snapshot, search, allowed, POOL).frame_ids

    probe.begin_appearance()
    return _beside.submit(neighbours)


@timed("geometry")
def _verify_by_words(verifier: Verifier, hits: Hits, recipe: Recipe) -> None:
    verifier.check_strongest(hits)
    if recipe.second_looks:
        verifier.look_among_faint(hits)


def _fill_up(allowed: Mask, hits: Hits) -> tuple[None, Ints]:
    """Without an embedding, any frames make up the pool."""
    return None, np.flatnonzero(allowed)[: POOL - len(hits.frame_ids)]


@timed("patches")
def _compare_patches(scorer: Scorer, pool: Candidates, recipe: Recipe) -> Floats:
    """For the shortlist. Returns the looks of the whole pool."""
    scorer.compare_patches(pool.frame_ids[largest(scorer.weigh(pool).totals, recipe.shortlist)])
    return scorer.weigh(pool).looks


@timed("geometry")
def _verify_by_looks(
    verifier: Verifier, pool: Candidates, looks: Floats, least: float, recipe: Recipe
) -> None:
    """By looks alone, or pictures that share just a logo would keep the right one from being checked."""
    likeliest = largest(looks, recipe.shortlist)
    verifier.check(pool.frame_ids[likeliest[looks[likeliest] >= least]])
    if recipe.second_looks:
        verifier.look_for_mirror_image(pool.frame_ids, pool.cosines)
