"""Windows: rectangles of SigLIP's 14 × 14 grid of tokens, each of which can be pooled into a vector of its own.

A window is (left, top, right, bottom) in tokens, with right and bottom excluded. The picture is squashed to a
square, so a window divided by GRID is a box in fractions of the picture's width and height.
"""

import numpy as np

from models.arrays import Ints, Mask

GRID = 14
# The numbers in a token, and in a pooled vector.
WIDTH = 768


def sliding(width: int, height: int, stride: int) -> Ints:
    """(W, 4) windows of one size, row by row, from edge to edge and at most `stride` apart."""

    def starts(side: int) -> Ints:
        return np.linspace(0, GRID - side, -(-(GRID - side) // stride) + 1).round().astype(np.int64)

    return np.array([(x, y, x + width, y + height) for y in starts(height) for x in starts(width)])


def token_masks(windows: Ints) -> Mask:
    """(W, 196): which tokens each of the (W, 4) windows holds."""
    rows, columns = np.divmod(np.arange(GRID * GRID), GRID)
    left, top, right, bottom = windows.T[:, :, None]
    inside: Mask = (left <= columns) & (columns < right) & (top <= rows) & (rows < bottom)
    return inside


WHOLE = sliding(GRID, GRID, 1)
# What is kept of every picture: the whole, then nine windows. In trials 26 windows found no more.
STORED = np.vstack([WHOLE, sliding(8, 8, 3)])
