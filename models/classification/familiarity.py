"""Measures of whether a picture is of its likeliest class at all, since a classifier always picks one.

Cosines are given as shares of the collection's usual one, so that collections of any kind compare.
"""

import numpy as np

from models.arrays import Floats

# A class's coherence counts only up to this: a tighter class would admit few of its own kind.
TIGHTEST = 0.7
# The classifier's margin counts only up to this, as a stranger can have a wide one too.
WIDEST_MARGIN = 0.6
# Closeness gives extra weight to the nearest fifth of a class's pictures, up to this many.
NEAREST = 3


def familiarity_measures(cosines: Floats, coherence: float, usual: float, margin: float) -> dict[str, float]:
    """From a picture's (n,) cosines with a class's examples, that class's `coherence`, and S3R's margin for it."""
    nearest = np.sort(cosines)[-min(NEAREST, -(-len(cosines) // 5)) :]
    return {
        "closeness": float(nearest.mean() + cosines.mean()) / 2 / usual,
        "coherence": min(coherence / usual, TIGHTEST),
        "margin": min(margin, WIDEST_MARGIN),
    }


def usual_cosine(embeddings: Floats) -> float:
    """The median cosine between each of (N, D) embeddings and its nearest.

    It is bounded, since a collection of near copies, or of lone pictures, says little of what is usual.
    """
    cosines = embeddings @ embeddings.T
    np.fill_diagonal(cosines, -1)
    return float(np.median(cosines.max(axis=1)).clip(0.2, 0.7))
