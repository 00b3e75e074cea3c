"""Ranking a collection's frames for one picture: each stage spends more on fewer candidates."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from app.retrieval.geometry import Verifier
from app.retrieval.overlay import by_words, pairing_beyond_overlay, pairing_by_looks
from app.retrieval.pairing import Pairing
from app.retrieval.query import Probe
from app.retrieval.recipes import Recipe, search_recipe
from app.retrieval.scorer import Candidates, Evidence, Scorer
from app.stages import timed
from indexer.filters.filters import EVERYTHING
from indexer.indexes.segment import Hits
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Ints, Mask, among, largest
from models.matching.evidence import Weights
from models.matching.neighbourhood import Neighbourhood
from models.matching.verification import Geometry

# Candidates from the embeddings, and at most as many from the words.
POOL = 100

# Its threads mostly wait for the model, and are started only as searches overlap.
_beside = ThreadPoolExecutor(256, "neighbours")


@dataclass(frozen=True)
class Pool:
    """A ranking's (N,) candidates, what its neighbours add to each, and the scorer that has weighed them."""

    candidates: Candidates
    company: Floats
    scorer: Scorer

    def ranked(self, evidence: Evidence) -> "Ranking":
        totals = evidence.totals + self.company
        order, scores = largest(totals, len(totals)), self.scorer.scores(evidence)
        frame_ids, cosines = self.candidates.frame_ids[order], evidence.cosines[order]
        return Ranking(frame_ids, totals[order], scores[order], cosines, self.scorer.verified, self)

    def settled(self, frame_ids: Ints) -> "Ranking":
        """Of these frames alone, with everything measured that could change their scores."""
        rows = np.flatnonzero(among(self.candidates.frame_ids, frame_ids))
        part = Pool(self.candidates[rows], self.company[rows], self.scorer)
        return part.ranked(self.scorer.settle(part.candidates))


@dataclass(frozen=True)
class Ranking:
    """(N,) frames by falling `totals`, which sum all their evidence, and their neighbours' too.

    Each of the `scores` is the frame's own pair's, so they need not fall. Past the shortlist they are
    estimates, which the `pool` can settle.
    """

    frame_ids: Ints
    totals: Floats
    scores: Floats
    cosines: Floats
    verified: dict[int, Geometry] = field(default_factory=dict)
    pool: Pool | None = None


_NOTHING = Ranking(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0))


def rank(snapshot: Snapshot, probe: Probe, allowed: Mask, recipe: Recipe) -> Ranking:
    """A pool of candidates from among the allowed frames."""
    weights = recipe.weights
    if not allowed.any():
        return _NOTHING

    # Words and their geometry come first, while the model and the search for neighbours run on other threads.
    neighbours = _begin_neighbours(snapshot, probe, allowed) if weights.embedding else None
    pairing, hits = _search_words(snapshot, probe, allowed, weights)
    scorer = Scorer(pairing, weights)
    verifier = Verifier(scorer, recipe.to_verify if weights.geometry else 0)
    _verify_by_words(verifier, hits, recipe)

    embedding, others = neighbours.result() if neighbours else _fill_up(allowed, hits)
    if not len(frame_ids := np.union1d(hits.frame_ids, others)):  # the allowed frames are in no index
        return _NOTHING
    embeddings, candidates = _gather(snapshot, probe, frame_ids, embedding)
    looks = _compare_patches(scorer, candidates, recipe)
    _verify_by_looks(verifier, candidates, looks, recipe)

    evidence = scorer.weigh(candidates)
    return Pool(candidates, _company(embeddings, evidence, weights), scorer).ranked(evidence)


def as_compared(snapshot: Snapshot, probe: Probe, frame_ids: Ints) -> Ranking:
    """Frames that another recipe has found, with the scores and verdicts that a comparison gives them."""
    pairing = pairing_beyond_overlay(snapshot, probe, snapshot.mask(EVERYTHING))
    scorer = Scorer(pairing, search_recipe(snapshot).weights)
    _, candidates = _gather(
        snapshot, probe, np.unique(frame_ids), snapshot.embed(probe.appearance().features)
    )
    scorer.check(frame_ids)
    return Pool(candidates, np.zeros(len(candidates.frame_ids)), scorer).settled(frame_ids)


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


def _begin_neighbours(snapshot: Snapshot, probe: Probe, allowed: Mask) -> Future[tuple[Floats, Ints]]:
    """The probe's embedding, and the frames nearest to it."""

    def neighbours() -> tuple[Floats, Ints]:
        embedding = snapshot.embed(probe.appearance().features)
        with timed("neighbours"):
            search = partial(snapshot.by_embedding, embedding)
            return embedding, probe.by_embedding.best(snapshot, search, allowed, POOL).frame_ids

    probe.begin_appearance()
    return _beside.submit(neighbours)


def _search_words(snapshot: Snapshot, probe: Probe, allowed: Mask, weights: Weights) -> tuple[Pairing, Hits]:
    """The probe's pairing, and the frames that share most words with it beyond any overlay."""
    if not weights.words and not weights.geometry:
        return pairing_by_looks(snapshot, probe), Hits.merge([], 0)
    pairing = pairing_beyond_overlay(snapshot, probe, allowed)
    return pairing, by_words(snapshot, probe, pairing.own.keypoints, allowed, POOL if weights.words else 0)


@timed("geometry")
def _verify_by_words(verifier: Verifier, hits: Hits, recipe: Recipe) -> None:
    verifier.check_strongest(hits)
    if recipe.second_looks:
        verifier.look_among_faint(hits)


def _fill_up(allowed: Mask, hits: Hits) -> tuple[None, Ints]:
    """Without an embedding, any frames make up the pool."""
    return None, np.flatnonzero(allowed)[: POOL - len(hits.frame_ids)]


def _gather(
    snapshot: Snapshot, probe: Probe, frame_ids: Ints, embedding: Floats | None
) -> tuple[Floats, Candidates]:
    """The (N, D) embeddings of sorted frames, and what both indexes say of each."""
    embeddings = snapshot.embeddings(frame_ids)
    cosines = np.zeros(len(frame_ids)) if embedding is None else embeddings @ embedding
    return embeddings, Candidates(frame_ids, cosines, probe.by_words.scores_of(frame_ids))


@timed("patches")
def _compare_patches(scorer: Scorer, candidates: Candidates, recipe: Recipe) -> Floats:
    """For the shortlist. Returns the looks of all the candidates."""
    scorer.compare_patches(candidates.frame_ids[largest(scorer.weigh(candidates).totals, recipe.shortlist)])
    return scorer.weigh(candidates).looks


@timed("geometry")
def _verify_by_looks(verifier: Verifier, candidates: Candidates, looks: Floats, recipe: Recipe) -> None:
    verifier.check_likest(candidates.frame_ids, looks, recipe.shortlist)
    if recipe.second_looks:
        verifier.look_among_pages(candidates.frame_ids, candidates.word_scores)
        verifier.look_for_mirror_image(candidates.frame_ids, candidates.cosines)


def _company(embeddings: Floats, evidence: Evidence, weights: Weights) -> Floats:
    """It depends on the rest of the collection, and a score must not. So it is kept apart from the evidence."""
    if not weights.expansion:
        return np.zeros(len(embeddings))
    return weights.of_neighbourhood(Neighbourhood.of(embeddings, evidence.totals))
