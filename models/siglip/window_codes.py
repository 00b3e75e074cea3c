"""A picture's stored windows at four bits a number, as differences from the vector of the whole.

The differences are rotated first, which spreads a few large channels over many and halves the rounding error.
It is then about 0.06 of a unit vector's length: less than the int8 tower's own.
"""

from functools import cache

import numpy as np
import scipy  # which loads a subpackage only once it is used
from numpy.typing import NDArray

from models.arrays import Floats, unit
from models.siglip.windows import STORED, WIDTH

# One picture's nine windows: each has its scale, and two levels in every byte.
WINDOW_CODES = np.dtype([("steps", "<f2", len(STORED) - 1), ("levels", "u1", (len(STORED) - 1, WIDTH // 2))])
# The best step between 16 even levels for a normal distribution, in standard deviations (Max, 1960).
_STEP = 0.335
# Channels are rotated in groups of this many. Larger groups spread an outlier further, and take longer.
_ROTATED_TOGETHER = 128


def encode(whole: Floats, windows: Floats) -> bytes:
    """The WINDOW_CODES of (9, 768) windows, given the (768,) vector of the whole."""
    differences = _rotated(windows - whole)
    steps = _STEP * np.sqrt(np.mean(differences**2, axis=1)) + 1e-7
    levels = (np.floor(differences / steps[:, None]) + 8).clip(0, 15).astype(np.uint8)
    high, low = np.split(levels, 2, axis=1)
    return np.array((steps, high << 4 | low), WINDOW_CODES).tobytes()


def decode(wholes: Floats, codes: NDArray[np.void]) -> Floats:
    """(N, 9, 768) unit vectors, from the (N, 768) vectors of the wholes and (N,) WINDOW_CODES."""
    levels = np.concatenate([codes["levels"] >> 4, codes["levels"] & 15], axis=2, dtype=np.float32)
    return unit(wholes[:, None] + _rotated((levels - 7.5) * codes["steps"].astype(np.float32)[:, :, None]))


def _rotated(vectors: Floats) -> Floats:
    """The rotation is its own inverse."""
    return (vectors.reshape(-1, _ROTATED_TOGETHER) @ _rotation()).reshape(vectors.shape)


@cache
def _rotation() -> Floats:
    return np.asarray(scipy.linalg.hadamard(_ROTATED_TOGETHER) / _ROTATED_TOGETHER**0.5, np.float32)
