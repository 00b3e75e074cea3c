"""How the kinds of evidence for a pair of pictures add up to one score."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.patches import Agreement

# The match kernel's score between unrelated pictures. Only what rises well above it counts.
WORDS_BY_CHANCE = 0.0002
# Any three matches fit a transform, so they are worth nothing.
INLIERS_BY_CHANCE = 3
# Distinct inliers that confirm a shared region. Fewer verifies more true pairs, and some false ones.
VERIFIED_FROM = 10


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
        return self.geometry * np.log1p(np.maximum(inliers - INLIERS_BY_CHANCE, 0) / 4)

    def score(self, total: Floats) -> Floats:
        """From 0 to 1, by one curve for every collection."""
        odds = (np.maximum(total, 0) / self.halfway) ** 4
        return odds / (1 + odds)
