"""Laying one picture over another by a quarter turn, a mirror, a scale in each direction and a shift."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from models.arrays import Bytes, Floats

# Edges this close together, as a share of the side, are one edge. Wider calls a slight crop a resize.
SAME_EDGE = 0.008
# Alignment is done once no edge moves by more pixels than this, or after so many steps.
SETTLED = 0.1
MOST_STEPS = 5
# About so many pixels take part in a fit. More adds time and no accuracy.
SAMPLES = 60_000


@dataclass(frozen=True)
class Turn:
    """One of the eight ways to lay a picture down. Rows and columns change places first."""

    transposed: bool = False
    left_right: bool = False
    top_bottom: bool = False

    @property
    def mirrors(self) -> bool:
        return self.transposed ^ self.left_right ^ self.top_bottom

    def inverse(self) -> "Turn":
        return Turn(True, self.top_bottom, self.left_right) if self.transposed else self

    def apply(self, pixels: Bytes) -> Bytes:
        pixels = pixels.swapaxes(0, 1) if self.transposed else pixels
        return np.ascontiguousarray(pixels[:: -1 if self.top_bottom else 1, :: -1 if self.left_right else 1])


TURNS = [Turn(*flags) for flags in itertools.product((False, True), repeat=3)]
UNTURNED = TURNS[0]


@dataclass(frozen=True)
class Rect:
    """Where one picture lies in another: its (2,) `corner` and `size`, as shares of that one's sides."""

    corner: Floats
    size: Floats

    def inverse(self) -> "Rect":
        return Rect(-self.corner / self.size, 1 / self.size)

    def within(self, outer: "Rect") -> "Rect":
        """This box of a picture that itself lies at `outer`."""
        return Rect(outer.corner + self.corner * outer.size, self.size * outer.size)

    def turned(self, turn: Turn) -> "Rect":
        corner, size = (self.corner[::-1], self.size[::-1]) if turn.transposed else (self.corner, self.size)
        return Rect(np.where([turn.left_right, turn.top_bottom], 1 - corner - size, corner), size)

    def is_inside(self, slack: float = SAME_EDGE) -> bool:
        return bool((self.corner > -slack).all() and (self.corner + self.size < 1 + slack).all())

    def is_nested(self, slack: float = SAME_EDGE) -> bool:
        """Whether either picture lies within the other."""
        return self.is_inside(slack) or self.inverse().is_inside(slack)

    def edges(self, pixels: Bytes) -> Floats:
        """(2, 2): the top left and bottom right of as much of it as lies in a picture, in that one's pixels."""
        return np.asarray(np.clip([self.corner, self.corner + self.size], 0, 1) * size_of(pixels))

    def extent(self, pixels: Bytes) -> Floats:
        """(2,): the width and height between those edges."""
        return np.asarray(np.ptp(self.edges(pixels), axis=0))


WHOLE = Rect(np.zeros(2), np.ones(2))


@dataclass(frozen=True)
class Placement:
    """Once it is given the `turn`, the second of two pictures lies at `box` in the first."""

    turn: Turn
    box: Rect


def size_of(pixels: Bytes) -> Floats:
    return np.array(pixels.shape[1::-1], float)


def extent(levels: Bytes) -> Floats:
    """(2,): the width and height, in longest sides."""
    return np.asarray(size_of(levels) / max(levels.shape))


def brightness(pixels: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def blurred(levels: Bytes | Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(levels.astype(np.float32), (0, 0), sigma), np.float32)


def averaged(pixels: Bytes, size: Floats | tuple[int, int]) -> Bytes:
    sides = [max(1, round(side)) for side in size]
    return np.asarray(cv2.resize(pixels, sides, interpolation=cv2.INTER_AREA), np.uint8)


def sample_of(pixels: Bytes | Floats) -> tuple[slice, slice]:
    """An even spread of about SAMPLES pixels. The stride is odd, or it would fall in step with JPEG's blocks."""
    every = slice(None, None, int((pixels.shape[0] * pixels.shape[1] / SAMPLES) ** 0.5) | 1)
    return every, every


def cut(
    pixels: Bytes, box: Rect, size: Floats, resampling: Image.Resampling = Image.Resampling.LANCZOS
) -> Bytes:
    """The box of a picture, at a (2,) size."""
    if box is WHOLE and (size == size_of(pixels)).all():
        return pixels
    (left, top), (right, bottom) = box.edges(pixels)
    sides = max(1, round(size[0])), max(1, round(size[1]))
    resized = Image.fromarray(pixels).resize(sides, resampling, (left, top, right, bottom))
    return np.asarray(resized)


def overlay(a: Bytes, b: Bytes, box: Rect) -> tuple[Bytes, Bytes]:
    """What two pictures share when `b` lies at `box` in `a`, at the size of the one that has fewer pixels there."""
    in_b = WHOLE if box is WHOLE else box.inverse()
    size = np.minimum(box.extent(a), in_b.extent(b))
    return cut(a, box, size), cut(b, in_b, size)


def refine(a: Bytes, b: Bytes, box: Rect) -> Rect:
    """Gauss–Newton steps on (H, W) brightness, which bring the box to within a small fraction of a pixel."""
    for _ in range(MOST_STEPS):
        seen, wanted = (blurred(levels, 1.5) for levels in overlay(a, b, box))
        (height, width), some = seen.shape, sample_of(seen)
        by_x = cv2.Sobel(seen, -1, 1, 0, scale=width / 8)[some]
        by_y = cv2.Sobel(seen, -1, 0, 1, scale=height / 8)[some]
        x, y = (((np.arange(side, dtype=np.float32) + 0.5) / side)[some[0]] for side in (width, height))
        # The last two terms take up a change of tone, which would otherwise pass for a shift.
        terms = np.stack([by_x, by_y, by_x * x, by_y * y[:, None], seen[some], np.ones_like(by_x)])
        terms, gaps = terms.reshape(6, -1).astype(float), (wanted - seen)[some].ravel()
        weighted = terms / (1 + (gaps / (4 * np.median(np.abs(gaps)) + 8)) ** 2)  # a caption must not pull
        step = np.linalg.lstsq(weighted @ terms.T, weighted @ gaps)[0][:4].clip(-0.05, 0.05)
        shared = Rect(box.corner.clip(0), box.extent(a) / size_of(a))
        box = box.within(shared.inverse()).within(Rect(step[:2], 1 + step[2:])).within(shared)
        if (np.abs(step).reshape(2, 2) * [width, height]).max() < SETTLED or not box.is_nested(0.1):
            break
    is_whole = (np.abs([box.corner, box.corner + box.size - 1]) * [width, height]).max() < 2 * SETTLED
    return WHOLE if is_whole else box
