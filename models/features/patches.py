"""Patch-to-patch comparison: how much of one picture is found in another, in the same order and colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from models import hamming
from models.arrays import Bytes, Floats, Mask

# A picture whose colours all lie this near grey, in Lab units, says nothing about colour.
GREY_WITHIN = 3
# Light changes far more than hue from one photo to the next, yet a black product is not a white one.
LIGHTNESS_SHARE = 0.15
# Colours further than this from grey count as vivid.
VIVID = 15
# A mean is over at least this share of the patches, or the blank rest of two marked pictures would match in full.
LEAST_COUNTED = 0.5


@dataclass(frozen=True)
class Patches:
    """A grid: `codes` (rows, columns, D/8) are the signs of each patch's vector, `colours` (…, 3) its Lab."""

    codes: Bytes
    colours: Bytes

    @classmethod
    def of(cls, vectors: Floats, pixels: Bytes) -> Self:
        """From the (rows, columns, D) vectors of an (H, W, 3) picture."""
        means = cv2.resize(pixels, vectors.shape[1::-1], interpolation=cv2.INTER_AREA)
        return cls(
            np.packbits(vectors > 0, axis=2), np.asarray(cv2.cvtColor(means, cv2.COLOR_RGB2LAB), np.uint8)
        )


@dataclass(frozen=True)
class Agreement:
    """Each is (M,), a mean over the query's patches, each paired with its nearest in the other picture.

    `resemblance` is their squared similarity, and `order` their similarity where neighbouring patches pair
    with neighbours; both run from 0 to 1. `colour_gap` is how far their hues lie apart, in Lab units.
    """

    resemblance: Floats
    order: Floats
    colour_gap: Floats


def similarities(a: Patches, b: Patches) -> Floats:
    """(N, M), of each patch to each: 1 for the same code, and about 0 for unrelated ones."""
    bits = hamming.distances(_padded(a), _padded(b))
    found: Floats = 1 - bits.astype(np.float32) / (4 * a.codes.shape[2])
    return found


def compare(query: Patches, others: Sequence[Patches], visible: Mask | None = None) -> Agreement:
    """`visible` is (M, N): which of the query's patches count against each of the others."""
    rows, columns = query.codes.shape[:2]
    codes, hues = _padded(query), _hues(query.colours)
    everyone = np.arange(len(codes))
    nearest, bits = np.empty((2, len(others), len(codes)), np.intp)
    paired_hues = np.empty(nearest.shape, np.complex64)
    for index, other in enumerate(others):
        distances = hamming.distances(codes, _padded(other))
        nearest[index] = distances.argmin(axis=1)
        bits[index] = distances[everyone, nearest[index]]
        paired_hues[index] = _hues(other.colours)[nearest[index]]

    visible = np.ones(bits.shape, bool) if visible is None else visible
    counted = np.maximum(visible.mean(axis=1), LEAST_COUNTED)
    similarity = ((1 - bits / (4 * query.codes.shape[2])) * visible).reshape(-1, rows, columns)
    nearest = nearest.reshape(similarity.shape)
    row_below = np.array([other.codes.shape[1] for other in others])[:, None, None]
    across = (np.diff(nearest, axis=2) == 1) * similarity[:, :, 1:]
    down = (np.diff(nearest, axis=1) == row_below) * similarity[:, 1:]
    return Agreement(
        resemblance=np.square(similarity).mean(axis=(1, 2)) / counted,
        order=(across.mean(axis=(1, 2)) + down.mean(axis=(1, 2))) / 2 / counted,
        colour_gap=(np.abs(paired_hues - hues) * visible).mean(axis=1) / counted * _is_coloured(query),
    )


def aligned_colour_gap(query: Patches, other: Patches, transform: Floats) -> float:
    """The mean Lab distance where the pictures overlap, once the (3, 3) transform lays the query on the other.

    Nearest patches forgive a wrong colour if the background has it. Laid over each other, pictures cannot.
    """
    (rows, columns), own = other.colours.shape[:2], query.colours
    to_other, from_query = _to_cells(rows, columns), np.linalg.inv(_to_cells(*own.shape[:2]))
    covered = np.dstack([own, np.ones(own.shape[:2])]).astype(np.float32)
    laid = np.asarray(cv2.warpPerspective(covered, to_other @ transform @ from_query, (columns, rows)), float)
    inside = laid[..., 3] > 0.99
    if not inside.any():
        return 0
    ours, theirs = laid[inside][:, :3], other.colours[inside]
    hue = np.abs(_muted(_hues(ours)) - _muted(_hues(theirs))) * _is_coloured(query)
    return float(np.hypot(hue, LIGHTNESS_SHARE * (ours[:, 0] - theirs[:, 0])).mean())


def _padded(patches: Patches) -> Bytes:
    """(N, a multiple of 64): FAISS has a quick kernel for 64 bytes, and none for a little less."""
    rows, columns, width = patches.codes.shape
    codes = np.zeros((rows, columns, width + -width % 64), np.uint8)
    codes[..., :width] = patches.codes
    return codes.reshape(rows * columns, -1)


def _to_cells(rows: int, columns: int) -> Floats:
    """From keypoints' units to a grid's, where a cell's centre is a whole number."""
    side = max(rows, columns)
    return np.array([[side, 0, -0.5], [0, side, -0.5], [0, 0, 1]])


def _is_coloured(patches: Patches) -> bool:
    return bool(np.abs(_hues(patches.colours)).max() > GREY_WITHIN)


def _hues(colours: Bytes | Floats) -> np.ndarray:
    """The a and b of each (…, 3) Lab colour, as one complex number."""
    return (colours[..., 1:].astype(np.float32) - 128).view(np.complex64).ravel()


def _muted(hues: np.ndarray) -> np.ndarray:
    """Vivid colours drawn in, so that a faded blue stays nearer to blue than to grey."""
    muted: np.ndarray = hues * np.sqrt(VIVID / np.maximum(np.abs(hues), VIVID))
    return muted
