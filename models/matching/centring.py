"""Centring: taking what a collection's pictures have in common from their vectors, so that differences show."""

from functools import cache
from pathlib import Path

import numpy as np

from models.arrays import Floats

# The mean of SigLIP's windows over everyday photos. `python -m benchmarks.fitting` writes it.
SIGLIP_MEAN_FILE = Path(__file__).with_name("siglip_mean.npy")
# The prior mean counts as so many pictures.
PRIOR_PICTURES = 20
# A centre lies at most this far from the prior. In a collection of one subject the mean is that subject,
# and its pictures would have nothing left in common.
FARTHEST_SHIFT = 0.3


def centre(mean: Floats, pictures: int, prior: Floats | float = 0) -> Floats:
    """The (D,) vector to subtract, in a collection of so many pictures with this mean."""
    shift = mean - prior
    share = min(1, FARTHEST_SHIFT / max(float(np.linalg.norm(shift)), 1e-9))
    return prior + shift * (share * pictures / (pictures + PRIOR_PICTURES))


@cache
def siglip_mean() -> Floats:
    mean: Floats = np.load(SIGLIP_MEAN_FILE)
    return mean
