"""32-bit keys that a picture shares with its copies and with few others, so that a look-up replaces a search."""

import numpy as np

from models.arrays import Ints, Mask
from models.duplicates.thumbnails import Thumbnail
from models.features.keypoints import MIRRORED_BINS

# A picture is filed under so many keypoints, and looked for by more. More finds smaller crops, and costs disk.
FILED_POINTS = 80
SOUGHT_POINTS = 256

# One bit in four of a code's lower level, staggered so that no two describe neighbouring directions or cells.
_CELLS = np.arange(16)
_BITS = (8 * _CELLS[:, None] + (_CELLS[:, None] + 2 * (_CELLS[:, None] // 4) + [0, 4]) % 8).ravel()
_BITS_IN_A_MIRROR = MIRRORED_BINS[_BITS]
# Arbitrary, so that the same bits in two bands are two keys.
_BAND_SALTS = np.array([0x9E3779B9, 0x3C6EF372, 0xDAA66D2B, 0x78DDE6E4])


def point_keys(thumbnail: Thumbnail) -> Ints:
    """A key for each keypoint, by turns the strongest, which a crop keeps, and the largest, which its original has."""
    points = thumbnail.keypoints
    by_size = np.argsort(-points.scales, kind="stable").argsort()
    chosen = np.argsort(np.minimum(np.arange(len(points)), 2 * by_size), kind="stable")[:SOUGHT_POINTS]
    bits = np.unpackbits(points.codes[chosen], axis=1) > 0
    # The lesser of its own key and its mirror image's, so that one look-up finds both.
    return np.minimum(_numbers(bits[:, _BITS]), _numbers(bits[:, _BITS_IN_A_MIRROR]))


def spectrum_keys(thumbnail: Thumbnail) -> Ints:
    """(8, N): for each way of turning it, keys from its lowest frequencies, for pictures with few keypoints."""
    coefficients = np.stack([it.turned for it in thumbnail.spectra], axis=1)
    # The threshold is off zero, where the coefficients that a plain picture lacks would flip at random.
    bits = coefficients > np.abs(coefficients).max(axis=2, keepdims=True) / 100
    bands = np.stack([bits[..., ::2], bits[..., 1::2], bits[..., :32], bits[..., 32:]], axis=2)
    return np.asarray(_numbers(bands) ^ _BAND_SALTS).reshape(8, -1)


def _numbers(bits: Mask) -> Ints:
    numbers: Ints = bits @ (1 << np.arange(bits.shape[-1], dtype=np.int64))
    return numbers
