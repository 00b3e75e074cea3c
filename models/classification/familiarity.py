"""Whether a picture is of any of a collection's classes at all. A classifier alone always picks one."""

import numpy as np

from models.arrays import Floats

# Where a picture is as likely a stranger as not. Higher refuses more strangers, and more odd members.
THRESHOLD = 0.65
STEEPNESS = 15
# What the best class's margin adds to the nearest neighbour's say. A wide one proves little, so it is capped.
MARGIN_WEIGHT = 0.3
WIDEST_MARGIN = 0.5


def familiarity(nearness: float, margin: float) -> float:
    """`nearness` is the nearest labelled picture's cosine, as a share of the usual one."""
    evidence = nearness + MARGIN_WEIGHT * min(margin, WIDEST_MARGIN) - THRESHOLD
    return float((1 + np.tanh(STEEPNESS * evidence / 2)) / 2)


def usual_cosine(embeddings: Floats) -> float:
    """The median cosine between each of (N, D) embeddings and its nearest.

    It is bounded, since a collection of near copies, or of lone pictures, says little of what is usual.
    """
    cosines = embeddings @ embeddings.T
    np.fill_diagonal(cosines, -1)
    return float(np.median(cosines.max(axis=1)).clip(0.2, 0.7))
