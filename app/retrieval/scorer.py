"""The one scorer of a pair of pictures, which search and compare share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.retrieval.pairing import Pairing
from models.arrays import Floats, Ints
from models.matching.evidence import (
    MONOTONOUS,
    VERIFIED_FROM,
    WORDS_BY_CHANCE,
    Weights,
    beyond_overlay,
    within_monotony,
)
from models.matching.overlap import Overlap, Shared
from models.matching.verification import Geometry

# A result is checked by geometry if its looks total this much, or its words are so many times chance.
# Lower misses fewer of the pairs that would verify, and each check costs half a millisecond.
LIKELY_LOOKS = 1.9
LIKELY_WORDS = 3
# Or this much, once another result has verified.
POSSIBLE_LOOKS = 1.15
# Where this share of them verifies, the query shows something that many pictures have, and all are checked.
MOSTLY_VERIFIED = 0.25


@dataclass(frozen=True)
class Candidates:
    """(N,) frames, with their embeddings' cosines and their scores by visual words."""

    frame_ids: Ints
    cosines: Floats
    word_scores: Floats

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(self.frame_ids[rows], self.cosines[rows], self.word_scores[rows])


@dataclass(frozen=True)
class Evidence:
    """Each is (N,), and in the units of a total but for the `cosines`, which are less any overlay's part.

    `looks` is of embeddings, words and patches. `proof` is of verified geometry, and `hints` of geometry that
    falls short of that.
    """

    cosines: Floats
    looks: Floats
    proof: Floats
    hints: Floats

    @property
    def totals(self) -> Floats:
        return self.looks + self.proof + self.hints


class Scorer:
    """Weighs the evidence for a probe's pairs, from what it has been told to measure so far."""

    def __init__(self, pairing: Pairing, weights: Weights) -> None:
        self.weights = weights
        self._pairing = pairing
        self._checked: dict[int, Overlap] = {}
        self._compared: set[int] = set()

    @property
    def verified(self) -> dict[int, Geometry]:
        return {frame_id: it.geometry for frame_id, it in self._checked.items() if it.shared is Shared.THING}

    @property
    def has_compared(self) -> bool:
        return bool(self._compared)

    @property
    def is_of_pages(self) -> bool:
        """Whether the probe is as monotonous as a page of text."""
        return self.has_compared and self._pairing.monotony >= MONOTONOUS[1]

    def inliers(self, frame_ids: Ints) -> Floats:
        found = map(self._checked.get, frame_ids.tolist())
        return np.array([it.inliers if it else 0 for it in found], float)

    def check(self, frame_ids: Ints) -> None:
        self._checked = self._pairing.overlaps(frame_ids) | self._checked

    def check_mirrored(self, frame_ids: Ints) -> None:
        """It counts only where it fits far better than the plain reading, since a façade is its own mirror image."""
        found = self._pairing.mirrored(frame_ids)
        for frame_id, plain in zip(frame_ids.tolist(), self.inliers(frame_ids), strict=True):
            if (it := found.get(frame_id)) and it.geometry.inliers >= 2 * max(plain, VERIFIED_FROM):
                self._checked[frame_id] = it

    def compare_patches(self, frame_ids: Ints) -> None:
        if self.weights.resemblance and self._pairing.has_patches:
            self._compared.update(frame_ids.tolist())

    def weigh(self, candidates: Candidates) -> Evidence:
        frame_ids, weights = candidates.frame_ids, self.weights
        covered, word_scores = np.full(len(frame_ids), self._pairing.covered), candidates.word_scores.copy()
        verified, fit = np.zeros(len(frame_ids), bool), np.zeros(len(frame_ids))
        inliers = np.zeros(len(frame_ids))
        for row, frame_id in enumerate(frame_ids.tolist()):
            if (overlap := self._checked.get(frame_id)) is None:
                continue
            inliers[row], verified[row] = overlap.inliers, overlap.shared is Shared.THING
            if (overlay := self._pairing.overlay_of(frame_id)) is not None:
                covered[row], word_scores[row] = overlay.mean(), 0
            if overlap.geometry.inliers >= VERIFIED_FROM and weights.aligned_colour:
                fit[row] = weights.of_aligned_colours(overlap.colour_gap, overlap.geometry.inliers)
            if weights.exactness:
                fit[row] += weights.exactness * overlap.exactness

        cosines = beyond_overlay(candidates.cosines, covered)
        looks = weights.embedding * cosines + weights.of_words(word_scores) + self._of_patches(frame_ids)
        geometry = np.maximum(weights.of_inliers(inliers) + fit, 0)
        proof, hints = geometry * verified, geometry * ~verified
        monotony = self._pairing.monotony if self._compared else 0
        limited, with_hints = within_monotony(looks, monotony), within_monotony(looks + hints, monotony)
        return Evidence(cosines, np.where(verified, looks, limited), proof, with_hints - limited)

    def settle(self, candidates: Candidates) -> Evidence:
        """Measure whatever could still change these pairs' scores."""
        self.compare_patches(candidates.frame_ids)
        evidence = self.weigh(candidates)
        if not self.weights.geometry:
            return evidence
        frame_ids, by_words = candidates.frame_ids, candidates.word_scores > LIKELY_WORDS * WORDS_BY_CHANCE
        self.check(frame_ids[by_words | (evidence.looks > LIKELY_LOOKS)])
        verified = np.count_nonzero(self.inliers(frame_ids) >= VERIFIED_FROM)
        marked = any(self._pairing.overlay_of(frame_id) is not None for frame_id in self._checked)
        if verified >= MOSTLY_VERIFIED * len(frame_ids) or marked or self.is_of_pages:
            self.check(frame_ids)
        elif verified:
            self.check(frame_ids[evidence.looks > POSSIBLE_LOOKS])
        return self.weigh(candidates)

    def scores(self, evidence: Evidence) -> Floats:
        """Hints are left out, or a score would depend on whether its pair happened to be checked."""
        return self.weights.score(evidence.looks + evidence.proof)

    def _of_patches(self, frame_ids: Ints) -> Floats:
        """Those not compared get the least that any other got, and so stay behind them."""
        compared = np.array([frame_id in self._compared for frame_id in frame_ids.tolist()], bool)
        if not compared.any():
            return np.zeros(len(frame_ids))
        measured = self.weights.of_patches(self._pairing.agreement(frame_ids[compared], self._checked))
        worth = np.full(len(frame_ids), measured.min())
        worth[compared] = measured
        return worth
