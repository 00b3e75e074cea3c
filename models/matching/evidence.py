"""The evidence that two pictures match, and the linear model that sums it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats

# The match kernel's score between unrelated pictures. Only what rises well above it counts.
WORDS_BY_CHANCE = 0.0002
# Any three matches fit a transform, so they are worth nothing.
INLIERS_BY_CHANCE = 3
# Distinct inliers that confirm a shared region. Fewer verifies more true pairs, and some false ones.
VERIFIED_FROM = 10
# Photos are seldom more monotonous than the first, and pages of text seldom less than the second.
MONOTONOUS = 0.28, 0.38
# However much of a picture an overlay hides, the rest is taken to have this share of its embedding.
LEAST_OWN_SHARE = 0.4


@dataclass(frozen=True)
class Evidence:
    """What is known of N pairs. Each field is (N,), and zero where it was not measured."""

    embedding: Floats
    """The centred cosine of the backbone's embeddings."""
    siglip: Floats
    """The centred cosine of SigLIP's vectors, each the mean of a picture's windows."""
    siglip_window: Floats
    """The same with the result's best window."""
    words: Floats
    """Shared visual words, as `word_evidence` gives them."""
    resemblance: Floats
    order: Floats
    colour_gap: Floats
    """These three compare patches: see `patches.Agreement` and `colour_evidence`."""
    inliers: Floats
    """Keypoints that one transform carries over, as `inlier_evidence` gives them."""
    verified: Floats
    """1 if they show the same thing, and not only a shared detail or overlay."""
    exactness: Floats
    """From 0 to 1: how surely one picture is cut from the other."""
    unverified_page: Floats
    """Up to 1 if the query is a page of text and the pair is not verified. All pages look alike."""


@dataclass(frozen=True)
class Weights:
    """A linear model of evidence. `weights` is by field of Evidence, and one that it lacks is not measured.

    `page_discount` is the share of its evidence that an unverified page loses. `lift` is the share of the way
    that a result rises towards better results that resemble it.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    bias: float = 0
    page_discount: float = 0
    lift: float = 0

    def totals(self, evidence: Evidence) -> Floats:
        """(N,). For a search they are the log-odds that each result is right."""
        summed = np.dot(list(self.weights.values()), [getattr(evidence, name) for name in self.weights])
        totals: Floats = self.bias + summed * (1 - self.page_discount * evidence.unverified_page)
        return totals


def probability(log_odds: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chances


def word_evidence(scores: Floats) -> Floats:
    """The logarithm of how far the match kernel's scores rise above chance."""
    evidence: Floats = np.log(np.hypot(1, scores / WORDS_BY_CHANCE))
    return evidence


def inlier_evidence(inliers: Floats) -> Floats:
    evidence: Floats = np.log1p(np.maximum(inliers - INLIERS_BY_CHANCE, 0) / 4)
    return evidence


def colour_evidence(gaps: Floats) -> Floats:
    """Squared, so that a cast costs little and another colour much. The gaps are in Lab units."""
    evidence: Floats = np.square(gaps / 10)
    return evidence


def beyond_overlay(cosines: Floats, covered: Floats) -> Floats:
    """(N,) cosines, less what an overlay that covers these shares of the picture would explain."""
    left: Floats = np.maximum(
        1 - (1 - cosines) / np.maximum(1 - covered, LEAST_OWN_SHARE), np.minimum(cosines, 0)
    )
    return left
