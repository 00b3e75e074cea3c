"""How the kinds of evidence for a pair of pictures add up to one score."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, largest, unit
from models.patches import Agreement

# The match kernel's score between unrelated pictures. Only what rises well above it counts.
WORDS_BY_CHANCE = 0.0002
# Any three matches fit a transform, so they are worth nothing.
INLIERS_BY_CHANCE = 3
# Distinct inliers that confirm a shared region. Fewer verifies more true pairs, and some false ones.
VERIFIED_FROM = 10
# The best results, whose embeddings are added to the query's. More drifts towards look-alikes.
EXPANDED_BY = 3
# A query whose nearest picture is under this share of the usual cosine is taken for a stranger.
STRANGER_BELOW = 0.55


@dataclass(frozen=True)
class Weights:
    """What each kind of evidence is worth; zero turns its stage off. `halfway` is the sum that scores 0.5."""

    embedding: float = 1.0
    words: float = 0.3
    resemblance: float = 6.0
    order: float = 3.0
    colour: float = 0.006
    geometry: float = 0.35
    expansion: float = 3.0
    halfway: float = 2.4

    def of_words(self, scores: Floats) -> Floats:
        worth: Floats = self.words * np.log(np.hypot(1, scores / WORDS_BY_CHANCE))
        return worth

    def of_patches(self, agreement: Agreement) -> Floats:
        shapes = self.resemblance * agreement.resemblance + self.order * agreement.order
        return shapes - self.colour * agreement.colour_gap

    def of_inliers(self, inliers: Floats) -> Floats:
        worth: Floats = self.geometry * np.log1p(np.maximum(inliers - INLIERS_BY_CHANCE, 0) / 4)
        return worth

    def score(self, total: Floats) -> Floats:
        """From 0 to 1, by one curve for every collection."""
        odds = (np.maximum(total, 0) / self.halfway) ** 4
        return odds / (1 + odds)


def expansion(query: Floats, embeddings: Floats, totals: Floats) -> Floats:
    """Query expansion: how much nearer each of (N, D) embeddings is to the query joined by its best results.

    A result joins as strongly as it resembles the query, so unrelated ones change little. What the best
    gain is taken off all, so that expansion orders the results without raising their scores.
    """
    best = largest(totals, EXPANDED_BY)
    cosines = embeddings @ query
    expanded = embeddings @ unit(query + np.maximum(cosines[best], 0) @ embeddings[best])
    change: Floats = expanded - expanded[best].max()
    return change


def familiarity(nearest_cosine: float, usual_cosine: float) -> float:
    """The chance that a picture is of one of the collection's kinds at all."""
    return float(
        1 / (1 + np.exp(-25 * np.clip(nearest_cosine / max(usual_cosine, 0.01) - STRANGER_BELOW, -2, 2)))
    )


def usual_cosine(embeddings: Floats) -> float:
    """The median cosine between each of (N, D) embeddings and its nearest, within what is ever usual."""
    cosines = embeddings @ embeddings.T
    np.fill_diagonal(cosines, -1)
    return float(np.median(cosines.max(axis=1)).clip(0.2, 0.7))
