"""How the kinds of evidence for a pair of pictures add up to one score."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.features.patches import Agreement
from models.matching.neighbourhood import Neighbourhood

# The match kernel's score between unrelated pictures. Only what rises well above it counts.
WORDS_BY_CHANCE = 0.0002
# Any three matches fit a transform, so they are worth nothing.
INLIERS_BY_CHANCE = 3
# Distinct inliers that confirm a shared region. Fewer verifies more true pairs, and some false ones.
VERIFIED_FROM = 10
# With so many, the very same thing is as likely as a similar one with a shared detail.
EVEN_INLIERS = 14
# In Lab units: what light and cameras make of one colour, and how much more makes it simply another.
USUAL_COLOUR_GAP = 8
WIDEST_COLOUR_GAP = 25
# Photos are seldom more monotonous than the first, and pages of text seldom less than the second.
MONOTONOUS = 0.28, 0.38
# The most that a monotonous picture's unverified pairs can total. It scores 0.2.
MONOTONOUS_TOTAL = 1.0
# However much of a picture an overlay hides, the rest is taken to have this share of its embedding.
LEAST_OWN_SHARE = 0.4


@dataclass(frozen=True)
class Weights:
    """What each kind of evidence is worth; zero turns its stage off. `halfway` is the sum that scores 0.5."""

    embedding: float = 0.65
    words: float = 0.13
    resemblance: float = 3.5
    order: float = 14.0
    colour: float = 0.006
    aligned_colour: float = 0.04
    geometry: float = 0.8
    confirmation: float = 1.15
    exactness: float = 3.0
    expansion: float = 1.5
    diffusion: float = 1.7
    rivalry: float = 0.5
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
        return (
            -self.aligned_colour
            * min(max(gap - USUAL_COLOUR_GAP, 0), WIDEST_COLOUR_GAP)
            * float(confidence(np.array(inliers)))
        )

    def of_neighbourhood(self, found: Neighbourhood) -> Floats:
        worth: Floats = self.expansion * found.expansion + self.diffusion * found.diffusion
        return worth - self.rivalry * found.rivalry

    def score(self, total: Floats) -> Floats:
        """From 0 to 1, by one curve for every collection."""
        return _s_curve(np.maximum(total, 0) / self.halfway)


def confidence(inliers: Floats) -> Floats:
    """How surely so many inliers show the very same thing, from 0 to 1."""
    return _s_curve(inliers / EVEN_INLIERS)


def beyond_overlay(cosines: Floats, covered: Floats) -> Floats:
    """What is left of (N,) cosines when the share of the picture that an overlay covers is taken as given."""
    left: Floats = np.maximum(
        1 - (1 - cosines) / np.maximum(1 - covered, LEAST_OWN_SHARE), np.minimum(cosines, 0)
    )
    return left


def within_monotony(totals: Floats, monotony: float) -> Floats:
    """Every page of text looks like every other, so looks alone say little of one. The order is kept."""
    if monotony <= MONOTONOUS[0]:
        return totals
    squeeze = np.interp(monotony, MONOTONOUS, [0, 1 / MONOTONOUS_TOTAL])
    limited: Floats = totals / np.sqrt(1 + np.square(squeeze * totals))
    return limited


def _s_curve(ratio: Floats) -> Floats:
    odds = np.square(np.square(ratio))
    share: Floats = odds / (1 + odds)
    return share
