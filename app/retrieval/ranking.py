"""Ranking a collection's frames for one picture: each stage spends more on fewer candidates."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from app.retrieval.geometry import Verifier
from app.retrieval.query import Probe
from app.retrieval.scorer import Gallery, Scorer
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
# And the best of those by geometry, at half a millisecond each.
TO_VERIFY = 6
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
    """(N,) frames, best first, with their summed evidence, their scores and their embeddings' cosines."""

    frame_ids: Ints
    totals: Floats
    scores: Floats
    cosines: Floats
    verified: dict[int, Geometry] = field(default_factory=dict)


_NOTHING = Ranking(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0))


@dataclass(frozen=True)
class Pool:
    """(N,) candidates in order of id, with their (N, D) embeddings and what the indexes say of each."""

    frame_ids: Ints
    embeddings: Floats
    cosines: Floats
    word_scores: Floats


def rank(snapshot: Snapshot, probe: Probe, allowed: Mask, recipe: Recipe) -> Ranking:
    """A pool of candidates from among the allowed frames."""
    weights = recipe.weights
    if not allowed.any():
        return _NOTHING
    scorer = Scorer(probe, Gallery.of_catalogue(snapshot.catalogue), weights, probe.measured)
    verifier = Verifier(scorer, recipe.to_verify if weights.geometry else 0)

    # Words and their geometry come first, while the model and the search for neighbours run on other threads.
    neighbours = _begin_neighbours(snapshot, probe, allowed) if weights.embedding else None
    by_words = _by_words(snapshot, probe, allowed) if weights.words else Hits.merge([], 0)
    _verify_by_words(verifier, by_words, recipe)
    embedding, others = neighbours.result() if neighbours else _fill_up(allowed, by_words)
    pool = _pool(snapshot, by_words, others, embedding)

    totals = scorer.of_indexes(pool.cosines, pool.word_scores)
    has_patches = bool(weights.resemblance and probe.appearance().patches)
    if has_patches:
        totals += _compare_patches(scorer, pool, totals, recipe)
    _verify_by_looks(verifier, pool, totals, WORTH_CHECKING if has_patches else 0, recipe)
    totals += scorer.of_geometry(pool.frame_ids)
    scores = weights.score(totals)
    if weights.expansion and embedding is not None:
        totals += weights.expansion * expansion(embedding, pool.embeddings, scores)

    # Expansion depends on the rest of the collection, and a score must not: it moves frames, not scores.
    order = largest(totals, len(totals))
    return Ranking(
        pool.frame_ids[order], totals[order], np.sort(scores)[::-1], pool.cosines[order], scorer.verified
    )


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


@timed("words")
def _by_words(snapshot: Snapshot, probe: Probe, allowed: Mask) -> Hits:
    return probe.by_words.best(snapshot, partial(snapshot.by_words, probe.keypoints()), allowed, POOL)


@timed("geometry")
def _verify_by_words(verifier: Verifier, by_words: Hits, recipe: Recipe) -> None:
    verifier.check_strongest(by_words)
    if recipe.second_looks:
        verifier.look_among_faint(by_words)


def _fill_up(allowed: Mask, by_words: Hits) -> tuple[None, Ints]:
    """Without an embedding, any frames make up the pool."""
    return None, np.flatnonzero(allowed)[: POOL - len(by_words.frame_ids)]


def _pool(snapshot: Snapshot, by_words: Hits, others: Ints, embedding: Floats | None) -> Pool:
    frame_ids = np.union1d(by_words.frame_ids, others)
    embeddings = snapshot.embeddings(frame_ids)
    cosines = np.zeros(len(frame_ids)) if embedding is None else embeddings @ embedding
    return Pool(frame_ids, embeddings, cosines, by_words.scores_of(frame_ids))


@timed("patches")
def _compare_patches(scorer: Scorer, pool: Pool, totals: Floats, recipe: Recipe) -> Floats:
    """Measured for the shortlist. The rest get what the least of those got, and so stay behind them."""
    shortlist = largest(totals + recipe.weights.of_inliers(scorer.inliers(pool.frame_ids)), recipe.shortlist)
    measured = scorer.of_patches(pool.frame_ids[shortlist])
    evidence = np.full(len(totals), measured.min())
    evidence[shortlist] = measured
    return evidence


@timed("geometry")
def _verify_by_looks(verifier: Verifier, pool: Pool, looks: Floats, least: float, recipe: Recipe) -> None:
    """By looks alone, or pictures that share just a logo would keep the right one from being checked."""
    likeliest = largest(looks, recipe.shortlist)
    verifier.check(pool.frame_ids[likeliest[looks[likeliest] >= least]])
    if recipe.second_looks:
        verifier.look_for_mirror_image(pool.frame_ids, pool.cosines)
