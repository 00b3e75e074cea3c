"""Whether a picture is of its likeliest class at all. A classifier alone always picks one.

Cosines are weighed as shares of the collection's usual one, so that any kind of features will do.
"""

import numpy as np

from models.arrays import Floats

# So far short of a class's coherence, a picture is as likely a stranger as not. More admits odd members too.
TOLERANCE = 0.069
STEEPNESS = 40
# A broad class would admit anything, and a tight one few of its own kind, so its coherence is kept within these.
COHERENCE = 0.4, 0.67
# What the class's margin adds to its pictures' say. A wide one proves little, so it is capped.
MARGIN_WEIGHT = 0.21
WIDEST_MARGIN = 0.6
# A book's cover is as flat and printed as a banknote, but lacks its parts. More shuts out blurred members too.
DETAIL_WEIGHT = 0.35
# The nearest fifth of a class's pictures are heard apart, up to so many: one alone may share just a backdrop.
NEAREST = 3


def familiarity(closeness: float, coherence: float, margin: float, detail: float) -> float:
    """From a picture's closeness to a class and the class's own coherence, both over the usual cosine.

    `detail` is how far its patches resemble the class's beyond the point of doubt, as a share of that point.
    """
    evidence = closeness - np.clip(coherence, *COHERENCE) + MARGIN_WEIGHT * min(margin, WIDEST_MARGIN)
    evidence += DETAIL_WEIGHT * detail
    return float((1 + np.tanh(STEEPNESS * (evidence + TOLERANCE) / 2)) / 2)


def closeness(cosines: Floats) -> Floats:
    """(…,), from cosines with a class's (…, n) pictures: halfway between the mean of all and of the nearest."""
    nearest = np.sort(cosines)[..., -min(NEAREST, -(-cosines.shape[-1] // 5)) :]
    found: Floats = (nearest.mean(axis=-1) + cosines.mean(axis=-1)) / 2
    return found


def usual_cosine(embeddings: Floats) -> float:
    """The median cosine between each of (N, D) embeddings and its nearest.

    It is bounded, since a collection of near copies, or of lone pictures, says little of what is usual.
    """
    cosines = embeddings @ embeddings.T
    np.fill_diagonal(cosines, -1)
    return float(np.median(cosines.max(axis=1)).clip(0.2, 0.7))
