"""The evidence for each query's candidates in the real and generated sets, measured once for all the fits."""

from dataclasses import dataclass, fields

import numpy as np

from app.retrieval.candidates import ProbeVectors
from app.retrieval.overlay import by_words, pairing_beyond_overlay
from app.retrieval.recipes import Recipe
from app.retrieval.scorer import Scorer
from benchmarks.sets import read_query
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from models.arrays import largest
from models.matching.evidence import Evidence, Weights

NAMES = [field.name for field in fields(Evidence)]
# Candidates come from each kind of evidence alone, so that no fitted weight has a say in which are measured.
BY_VECTORS, BY_WORDS = 120, 20
CHECKED_BY = {"words": 10, "order": 14, "siglip_window": 14, "embedding": 8}
RIGHT, SECOND_BEST, WRONG = 2, 1, 0


@dataclass(frozen=True)
class Pairs:
    """One query's N candidates: (N, kinds) `evidence` in the order of NAMES, and (N,) `grades`."""

    frame_ids: np.ndarray
    evidence: np.ndarray
    grades: np.ndarray

    def totals(self, weights):
        return weights.totals(Evidence(*self.evidence.T))

    def columns(self, names):
        return self.evidence[:, [NAMES.index(name) for name in names]]


def measure(engine, sources, grade):
    """Each query's Pairs, and each candidate's vector by frame id. `grade` takes a query's file and a record."""
    snapshot = engine.reader.snapshot()
    allowed, everything = snapshot.mask(EVERYTHING), Recipe(Weights(dict.fromkeys(NAMES, 1)))
    found = filtered.by_frame_ids(snapshot.catalogue, np.flatnonzero(allowed).tolist(), EVERYTHING)
    records, pairs, vectors = {it.frame_id: it for it in found}, [], {}
    for source in sources:
        [probe] = read_query(engine, source).probes
        probe.begin_appearance(with_text=True)
        pairing = pairing_beyond_overlay(snapshot, probe, allowed)
        hits = by_words(snapshot, probe, pairing.own.keypoints, allowed, BY_WORDS)
        own, scorer = ProbeVectors(snapshot, probe, with_text=True), Scorer(pairing, everything)
        candidates = own.stored(np.union1d(hits.frame_ids, own.nearest(allowed, BY_VECTORS)))
        frame_ids = candidates.frame_ids
        scorer.compare_patches(frame_ids)
        unchecked = scorer.evidence(candidates)
        for name, count in CHECKED_BY.items():
            scorer.check(frame_ids[largest(getattr(unchecked, name), count)])
        scorer.check_for_mirror_image(candidates)
        evidence = np.column_stack(list(vars(scorer.evidence(candidates)).values()))
        pairs.append(Pairs(frame_ids, evidence, np.array([grade(source, records[it]) for it in frame_ids])))
        vectors |= {
            it: row.copy() for it, row in zip(frame_ids, candidates.vectors, strict=True) if it not in vectors
        }
    return pairs, vectors
