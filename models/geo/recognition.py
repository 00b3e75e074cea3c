"""Whether a picture was taken anywhere that a collection has seen. A vote alone always picks a place.

These curves are the same for every collection, since none can show what the rest of the world looks like.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats

# The inliers with which a verified match is as likely chance as not, at each of two cosines. Between pictures
# that look unalike, a few inliers are more often a shared sign or watermark.
EVEN_INLIERS, AT_COSINES = (24, 7), (0.35, 0.7)
# Without geometry, only a near copy has this much evidence. Lower takes one sunset for another.
COPY_STRENGTH = 5.0
# How many of the nearest pictures must look like the query, and how many the best must stand out from.
NEAREST, RIVALS = 5, 30


@dataclass(frozen=True)
class Odds:
    """A logistic regression on `likeness`. Each model's cosines have a scale of their own."""

    nearness: float
    lead: float
    bias: float

    def chance(self, frames: Floats) -> float:
        """For frames with this (F, 2) `likeness`.

        The likelier half decide: one lucky frame places no video, and a few dull ones lose none.
        """
        logits = np.sort(frames @ [self.nearness, self.lead] + self.bias)[len(frames) // 2 :]
        return float((1 + np.tanh(logits / 2)).mean() / 2)


def same_spot(inliers: Floats, cosines: Floats, totals: Floats) -> Floats:
    """The chance that each of (N,) pictures shows the query's own spot. Only verified inliers are given."""
    by_geometry = inliers / np.interp(cosines, AT_COSINES, EVEN_INLIERS)
    odds = by_geometry**4 + (totals.clip(0) / COPY_STRENGTH) ** 16
    chances: Floats = odds / (1 + odds)
    return chances


def likeness(totals: Floats, cosines: Floats) -> Floats:
    """(2,): how near a frame's neighbours are, and how far the best stands out from its rivals.

    The ranking is given as (N,) summed evidence, best first, and (N,) cosines.
    """
    return np.array([np.sort(cosines)[-NEAREST:].mean(), totals[0] - totals[:RIVALS].mean()])
