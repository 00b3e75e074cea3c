"""Saying which part of a picture matches."""

import numpy as np
from numpy.typing import ArrayLike

# A match that covers this share of a picture is a match of the whole.
WHOLE_FROM = 0.7


def region_text(points: ArrayLike, size: tuple[int, int]) -> str | None:
    """The box round some pixel positions as "x,y,w,h", or None if it is most of a picture of this `size`.

    `points` is (N, 2), or a flat list of x and y in turn, such as left, top, right and bottom.
    """
    positions = np.reshape(points, (-1, 2))
    low = np.floor(positions.min(axis=0)).clip(0, np.subtract(size, 1))
    sides = np.ceil(positions.max(axis=0)).clip(low + 1, size) - low
    if sides.prod() >= WHOLE_FROM * size[0] * size[1]:
        return None
    return ",".join(str(int(it)) for it in (*low, *sides))
