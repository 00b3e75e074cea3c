"""Ranking a collection's frames for one picture: each stage spends more on fewer candidates."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from app.retrieval.geometry import Verifier
from app.retrieval.query import Probe
from app.schemas import Mode
from app.stages import timed
from indexer.indexes.segment import Hits
from indexer.indexes.snapshot import Snapshot
from indexer.store import contents
from models.arrays import Floats, Ints, Mask, largest
from models.features import patches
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


def rank(snapshot: Snapshot, probe: Probe, allowed: Mask, recipe: Recipe) -> Ranking:
    """A pool of candidates from among the allowed frames."""
    weights = recipe.weights
    if not allowed.any():
        return _NOTHING
    if weights.embedding:
        probe.begin_appearance()
        neighbours = _beside.submit(_neighbours, snapshot, probe, allowed)

    # Words and their geometry come first, while the model and the search for neighbours run on other threads.
    by_words = Hits.merge([], 0)
    if weights.words:
        with timed("words"):
            by_words = probe.word_search.best(snapshot, probe.keypoints(), allowed, POOL)
    verifier = Verifier(snapshot, probe, recipe.to_verify if weights.geometry else 0)
    with timed("geometry"):
        verifier.check_strongest(by_words)
        if recipe.second_looks:
            verifier.look_among_faint(by_words)

    if weights.embedding:
        embedding, others = neighbours.result()
    else:
        others = np.flatnonzero(allowed)[: POOL - len(by_words.frame_ids)]
    frame_ids = np.union1d(by_words.frame_ids, others)
    embeddings = snapshot.embeddings(frame_ids)
    cosines = embeddings @ embedding if weights.embedding else np.zeros(len(frame_ids))
    totals = weights.embedding * cosines + weights.of_words(by_words.scores_of(frame_ids))

    has_patches = bool(weights.resemblance and probe.appearance().patches)
    if has_patches:
        with timed("patches"):
            shortlist = largest(totals + weights.of_inliers(verifier.inliers(frame_ids)), recipe.shortlist)
            totals += _patch_evidence(snapshot, probe, frame_ids, shortlist, weights)
    with timed("geometry"):
        # By looks alone, or pictures that share just a logo would keep the right one from being checked.
        likeliest = largest(totals, recipe.shortlist)
        verifier.check(frame_ids[likeliest[totals[likeliest] >= (WORTH_CHECKING if has_patches else 0)]])
        if recipe.second_looks:
            verifier.look_for_mirror_image(frame_ids, cosines)
    totals += weights.of_inliers(verifier.inliers(frame_ids))
    if weights.aligned_colour and verifier.verified:
        totals += _colour_evidence(snapshot, probe, frame_ids, verifier.verified, weights)
    scores = weights.score(totals)
    if weights.expansion:
        totals += weights.expansion * expansion(embedding, embeddings, scores)

    # Expansion depends on the rest of the collection, and a score must not: it moves frames, not scores.
    order = largest(totals, len(frame_ids))
    return Ranking(frame_ids[order], totals[order], np.sort(scores)[::-1], cosines[order], verifier.verified)


def rank_by_class(snapshot: Snapshot, probe: Probe, allowed: Mask) -> Ranking:
    """By S3R vector. Even a picture of nothing in the collection falls in some class, so it scores less."""
    features = probe.appearance().features
    hits = snapshot.by_class(features, allowed, POOL)
    if not len(hits.frame_ids) or snapshot.classes is None:
        return _NOTHING
    cosines = snapshot.embeddings(hits.frame_ids) @ snapshot.embed(features)
    known = snapshot.classes.familiarity(features, cosines.max())
    return Ranking(hits.frame_ids, hits.scores, hits.scores.clip(0, 1) * known, cosines)


def _neighbours(snapshot: Snapshot, probe: Probe, allowed: Mask) -> tuple[Floats, Ints]:
    """The probe's embedding, and the frames nearest to it."""
    embedding = snapshot.embed(probe.appearance().features)
    with timed("neighbours"):
        return embedding, snapshot.by_embedding(embedding, allowed, POOL).frame_ids


def _patch_evidence(
    snapshot: Snapshot, probe: Probe, frame_ids: Ints, shortlist: Ints, weights: Weights
) -> Floats:
    """Measured for the shortlist. The rest get what the least of those got, and so stay behind them."""
    own = probe.appearance().patches
    theirs = contents.patches(snapshot.catalogue, frame_ids[shortlist]) if own else {}
    if own is None or not theirs:
        return np.zeros(len(frame_ids))
    measured = weights.of_patches(patches.compare(own, list(theirs.values())))
    evidence = np.full(len(frame_ids), measured.min())
    evidence[np.searchsorted(frame_ids, list(theirs))] = measured
    return evidence


def _colour_evidence(
    snapshot: Snapshot, probe: Probe, frame_ids: Ints, verified: dict[int, Geometry], weights: Weights
) -> Floats:
    """Keypoints are grey, so every colour of a product verifies. This tells them apart."""
    evidence = np.zeros(len(frame_ids))
    if own := probe.appearance().patches:
        for frame_id, theirs in contents.patches(snapshot.catalogue, np.array(list(verified))).items():
            gap = patches.aligned_colour_gap(own, theirs, verified[frame_id].transform)
            evidence[np.searchsorted(frame_ids, frame_id)] = weights.of_aligned_colours(
                gap, verified[frame_id].inliers
            )
    return evidence
