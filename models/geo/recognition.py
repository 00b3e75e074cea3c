"""Whether a picture was taken anywhere that a collection has seen, since a vote always picks some place.

The weights are the same for every collection, as none can show what the rest of the world looks like.
"""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.classification.logistic import Logistic, Measures, probability

# The inliers at which a match is as likely to show the same spot as not, at each of two cosines. Between pictures
# that look unalike, a few inliers are more often a shared sign or watermark.
SAME_SPOT_INLIERS, AT_COSINES = (24, 7), (0.35, 0.7)
# Without geometry, only a near copy has this much evidence. Lower takes one sunset for another.
COPY_STRENGTH = 5.0
# How many of the nearest pictures must look like the query, and how many the best must stand out from.
NEAREST, RIVALS = 5, 30


def same_spot(inliers: Floats, cosines: Floats, totals: Floats) -> Floats:
    """The chance that each of (N,) pictures shows the query's own spot. Only verified inliers are given."""
    by_geometry = inliers / np.interp(cosines, AT_COSINES, SAME_SPOT_INLIERS)
    odds = by_geometry**4 + (totals.clip(0) / COPY_STRENGTH) ** 16
    chances: Floats = odds / (1 + odds)
    return chances


def likeness(totals: Floats, cosines: Floats) -> Measures:
    """How near a frame's neighbours are, and how far the best leads, from a ranking's (N,) totals and cosines."""
    return {"nearness": np.sort(cosines)[-NEAREST:].mean(), "lead": totals[0] - totals[:RIVALS].mean()}


def over_frames(weights: Logistic, frames: Sequence[Measures]) -> float:
    """A probability for a whole query: the mean of its likelier half of frames, so that no one frame decides."""
    return float(np.sort([probability(weights, it) for it in frames])[len(frames) // 2 :].mean())
