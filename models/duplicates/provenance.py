"""Which of two copies was made from the other, judged by the traces that JPEG and enlarging leave."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from models.arrays import Bytes, Floats
from models.duplicates.placement import Rect, Turn, cut, size_of

# Fewer quantised coefficients than this are no evidence.
FEWEST_VALUES = 50
# Rounding moves a value by a quarter of a step on average, and rounding to whole levels by this much more.
STEP_NOISE, LEVEL_NOISE = 0.255, 0.3
# Rounding what a JPEG was made from gives this share of its values again at least, and mostly the second.
REPRODUCED, EXACTLY_REPRODUCED = 0.93, 0.98
# Above its source's highest frequency, an enlargement has under this share of the detail below it.
# The second is for where JPEG's rounding does not tell which came first.
ENLARGED_BELOW, SURELY_ENLARGED_BELOW = 0.22, 0.08
# Pictures with a gap under this are equal, and say nothing of which came first.
EXACT_WITHIN = 0.2
# A doubt under this, and so much under the other's, settles the matter alone.
DECISIVE_DOUBT = 0.15
# Against a lossless file, a JPEG with a gap under this came first.
INHERITED_WITHIN = 0.7
# The side of the square, in a picture's middle, that is read.
WINDOW = 1024

# The ways in which programs resize. The one that was used leaves the least gap.
_FILTERS = Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BILINEAR, Image.Resampling.BOX
_DCT = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T
# The lowest frequencies but the mean, which resampling hardly changes.
_LOW = np.isin(np.add.outer(np.arange(8), np.arange(8)), (1, 2, 3, 4))


@dataclass(frozen=True)
class Quantisation:
    """A JPEG's (8, 8) `steps` for brightness, and the `turn` that takes the upright picture to its stored blocks."""

    steps: Floats
    turn: Turn


@dataclass(frozen=True, order=True)
class Rounding:
    """How well another picture predicts a JPEG's quantised coefficients."""

    gap: float = math.inf
    """The mean distance from them, where 1 is what rounding it would have left."""
    hits: float = 0
    """The share of them that rounding it gives."""

    @property
    def explains(self) -> bool:
        """Whether the JPEG could have been made from it."""
        return self.hits > REPRODUCED

    @property
    def doubt(self) -> float:
        """Near zero if the JPEG was made from it by rounding, and otherwise larger."""
        return abs(math.log(self.gap + 1e-3)) + 2 * (1 - self.hits)


def rounding(jpeg: Bytes, quantisation: Quantisation, other: Bytes, box: Rect) -> Rounding:
    """The Rounding of an (H, W) JPEG at its own size, which lies at `box` in the `other` picture."""
    size, steps = size_of(jpeg), quantisation.steps[_LOW]
    margin = (size - WINDOW).clip(0) // 16 * 8  # whole blocks, from whichever corner they start
    window, (left, top) = Rect(margin / size, 1 - 2 * margin / size).within(box), margin.astype(int)
    middle = jpeg[top : len(jpeg) - top, left : jpeg.shape[1] - left]
    own = _low_frequencies(quantisation.turn.apply(middle)) / steps
    used = (np.abs(own) > 0.5) & (np.abs(own) < 4.5)
    if used.sum() < FEWEST_VALUES:
        return Rounding()
    noise = np.broadcast_to(LEVEL_NOISE / steps, own.shape)[used]
    expected = np.hypot(STEP_NOISE, noise).mean()
    is_resized = np.abs(box.extent(other) - size).max() > 0.5
    found = []
    for resampling in _FILTERS if is_resized else _FILTERS[:1]:
        seen = quantisation.turn.apply(cut(other, window, size_of(middle), resampling))
        gaps = np.abs(own - _low_frequencies(seen) / steps)[used]
        found.append(Rounding(float(gaps.mean() / expected), float((gaps < 0.5 + 1.5 * noise).mean())))
    return min(found)


def first_of(a: Rounding, b: Rounding) -> int:
    """1 if the JPEG of `a` is the source, -1 if that of `b` is, and 0 if they do not tell.

    Two copies differ by just the rounding of the later, so that one's gap is 1.
    """
    if max(a.gap, b.gap) < EXACT_WITHIN or a.gap == b.gap:
        return 0
    if math.inf in (a.gap, b.gap):  # a picture that is nearer than rounding would leave it was rounded so too
        return (1 if a.gap < b.gap else -1) * (1 if min(a.gap, b.gap) < INHERITED_WITHIN else -1)
    if min(a.hits, b.hits) > EXACTLY_REPRODUCED:  # the coarser could give the finer only by being its source
        return 1 if a.gap < b.gap else -1
    return 1 if a.doubt > b.doubt else -1


def is_enlarged(levels: Bytes, own: Rounding, smaller_size: Floats, smaller: Rounding) -> bool:
    """Whether an (H, W) picture was made from one of a smaller (2,) size, and so shows nothing more."""
    if own.doubt + DECISIVE_DOUBT < smaller.doubt < math.inf and own.doubt < DECISIVE_DOUBT:
        return True
    first = first_of(smaller, own)
    return first >= 0 and _detail_beyond(levels, smaller_size) < (
        ENLARGED_BELOW if first else SURELY_ENLARGED_BELOW
    )


def _detail_beyond(levels: Bytes, source_size: Floats) -> float:
    reach = source_size / size_of(levels)
    middle = tuple(slice(max(0, side - WINDOW) // 2, None) for side in levels.shape)
    window = levels[middle][:WINDOW, :WINDOW]
    power = cv2.dct(window[: window.shape[0] & ~1, : window.shape[1] & ~1].astype(np.float32)) ** 2
    down, across = (np.arange(side) / side for side in power.shape)
    # In units of the highest frequency that the smaller picture can hold.
    pitch = np.maximum.outer(down / reach[1], across / reach[0])
    outside, inside = power[(pitch > 1) & (pitch < 1.5)], power[(pitch > 0.5) & (pitch < 0.75)]
    return float(np.sqrt(outside.mean() / (inside.mean() + 1e-6))) if outside.size and inside.size else 1.0


def _low_frequencies(levels: Bytes) -> Floats:
    """(N, 14): part of the cosine transform of each block."""
    rows, columns = levels.shape[0] // 8, levels.shape[1] // 8
    blocks = levels[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).swapaxes(1, 2)
    return np.asarray(_DCT @ blocks.reshape(-1, 8, 8).astype(np.float32) @ _DCT.T)[:, _LOW]
