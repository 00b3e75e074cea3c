"""Word Spatial Arrangement: on which side of the other points each visual word lies.

Penatti, Silva, Valle, Gouet-Brunet and Torres, "Visual word spatial arrangement for image retrieval and
classification", Pattern Recognition, 2014.
"""

from typing import Literal

import numpy as np

from models.arrays import Floats, Ints

# The paper compares only the words "in common": those whose counters differ by at most this, in L1.
IN_COMMON = 1.0


def arrangement(
    positions: Floats, words: Ints, activations: Floats | None = None, window: Floats | None = None
) -> tuple[Ints, Floats]:
    """The (W,) distinct words, sorted, and their (W, 4) counters, each row divided by its sum.

    Each of the (N, 2) positions (x right, y down) is the origin in turn, and every other point adds to the
    counters of its own (N, A) `words`: top-left, top-right, bottom-left or bottom-right. A point on an axis
    is to the right, or below. It adds one, or its (N, A) `activations`; a word with no activation is absent.
    With an (N,) `window`, a count fades with distance, by a Gaussian as wide as the origin's window.
    A word that nothing counted, as in a picture of one point, has four zeros.
    """
    counts = _quadrant_counts(positions) if window is None else _windowed_counts(positions, window)
    strengths = np.ones(words.shape) if activations is None else activations
    point, choice = np.nonzero(strengths)
    present, row = np.unique(words[point, choice], return_inverse=True)
    added = counts[:, point] * strengths[point, choice]
    counters = np.stack([np.bincount(row, quadrant, len(present)) for quadrant in added], axis=1)
    totals = counters.sum(axis=1, keepdims=True)
    return present, (counters / np.where(totals > 0, totals, 1)).astype(np.float32)


def distance(query: Floats, others: Floats, over: Literal["shared", "all"] = "shared") -> Floats:
    """The paper's distance, from 0 to 1, between one image's (K, 4) counters and each of (M, K, 4) others.

    It is the mean of L1/2 over the words in common. The paper does not say whether an absent word (four
    zeros) can be one: `over="shared"` admits only words present in both images, and `"all"` every word.
    """
    held = query.any(axis=1)
    theirs = others[:, held]
    gaps = _sum_of_four(np.abs(theirs - query[held]))
    common = gaps <= IN_COMMON + 1e-5  # a word absent on one side lies exactly on the limit
    if over == "shared":
        common &= _sum_of_four(theirs) > 0
    total, count = (gaps * common).sum(axis=1), common.sum(axis=1)
    if over == "all":
        # Against the query's zeros, a word differs by its own sum: one if present, zero if not.
        total += _sum_of_four(others) @ ~held
        count += np.count_nonzero(~held)
    return np.where(count > 0, total / (2 * np.maximum(count, 1)), 1)


def _quadrant_counts(positions: Floats) -> Ints:
    """(4, N): from how many other points each point is seen in each quadrant."""
    size = len(positions)
    # The number of points strictly further along an axis ranks a point, and is a marginal of its counts.
    left, top = (size - np.searchsorted(np.sort(axis), axis, side="right") for axis in positions.T)
    x, y = np.array([left, top], np.min_scalar_type(size))
    both = (x[:, None] > x) & (y[:, None] > y)
    top_left = np.bitwise_count(np.packbits(both, axis=1)).sum(axis=1, dtype=np.intp)
    return np.stack([top_left, top - top_left, left - top_left, size - 1 - left - top + top_left])


def _windowed_counts(positions: Floats, window: Floats) -> Floats:
    """(4, N): as `_quadrant_counts`, with each origin weighing less the further away it is."""
    dx, dy = (axis[:, None] - axis for axis in positions.T.astype(np.float64))
    weights = np.exp(-(dx**2 + dy**2) / (2 * window**2))
    np.fill_diagonal(weights, 0)
    cells = 4 * np.arange(len(positions))[:, None] + 2 * (dy >= 0) + (dx >= 0)
    return np.bincount(cells.ravel(), weights.ravel(), 4 * len(positions)).reshape(-1, 4).T.astype(float)


def _sum_of_four(counters: Floats) -> Floats:
    # A product is several times quicker than numpy's sum over so short an axis.
    return counters @ np.ones(4, counters.dtype)
