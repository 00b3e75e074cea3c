"""How the kinds of evidence for a pair of pictures add up to one score."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, largest, unit
from models.features.patches import Agreement

# The match kernel's score between unrelated pictures. Only what rises well above it counts.
WORDS_BY_CHANCE = 0.0002
# Any three matches fit a transform, so they are worth nothing.
INLIERS_BY_CHANCE = 3
# Distinct inliers that confirm a shared region. Fewer verifies more true pairs, and some false ones.
VERIFIED_FROM = 10
# With so many, the very same thing is as likely as a similar one with a shared detail.
EVEN_INLIERS = 14
# In Lab units: past this, colours are simply different.
WIDEST_COLOUR_GAP = 25
# The best results, whose embeddings are added to the query's. More drifts towards look-alikes.
EXPANDED_BY = 2
# The query's own weight beside theirs.
QUERY_SHARE = 0.5


@dataclass(frozen=True)
class Weights:
    """What each kind of evidence is worth; zero turns its stage off. `halfway` is the sum that scores 0.5."""

    embedding: float = 1.0
    words: float = 0.2
    resemblance: float = 5.0
    order: float = 4.0
    colour: float = 0.004
    aligned_colour: float = 0.04
    geometry: float = 0.4
    confirmation: float = 1.5
    expansion: float = 3.0
    halfway: float = 1.4

    def of_words(self, scores: Floats) -> Floats:
        worth: Floats = self.words * np.log(np.hypot(1, scores / WORDS_BY_CHANCE))
        return worth

    def of_patches(self, agreement: Agreement) -> Floats:
        shapes = self.resemblance * agreement.resemblance + self.order * agreement.order
        worth: Floats = shapes - self.colour * agreement.colour_gap
        return worth

    def of_inliers(self, inliers: Floats) -> Floats:
        beyond_chance = np.log1p(np.maximum(inliers - INLIERS_BY_CHANCE, 0) / 4)
        worth: Floats = self.geometry * beyond_chance + self.confirmation * confidence(inliers)
        return worth

    def of_aligned_colours(self, gap: float, inliers: int) -> float:
        """Negative, but never enough to undo a confirmation: dusk changes a building's colours too."""
        return -self.aligned_colour * min(gap, WIDEST_COLOUR_GAP) * float(confidence(np.array(inliers)))

    def score(self, total: Floats) -> Floats:
        """From 0 to 1, by one curve for every collection."""
        return _s_curve(np.maximum(total, 0) / self.halfway)


def confidence(inliers: Floats) -> Floats:
    """How surely so many inliers show the very same thing, from 0 to 1."""
    return _s_curve(inliers / EVEN_INLIERS)


def expansion(query: Floats, embeddings: Floats, scores: Floats) -> Floats:
    """Query expansion: how near each of (N, D) embeddings is to the query joined by its best results.

    A result joins as strongly as it scores, so unrelated ones change little.
    """
    best = largest(scores, EXPANDED_BY)
    cosines: Floats = embeddings @ unit(QUERY_SHARE * query + np.sqrt(scores[best]) @ embeddings[best])
    return cosines


def _s_curve(ratio: Floats) -> Floats:
    odds = np.square(np.square(ratio))
    share: Floats = odds / (1 + odds)
    return share
