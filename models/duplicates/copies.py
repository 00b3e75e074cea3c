"""Whether one picture is a copy of another, what was done to it, and which of the two came first.

`thumbnails.place` finds where one lies in the other, and `compare` settles it on the originals.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from models.arrays import Bytes, Floats
from models.duplicates.differences import RIM, difference, is_print
from models.duplicates.likeness import Likeness, sign
from models.duplicates.placement import (
    SAME_EDGE,
    UNTURNED,
    WHOLE,
    Placement,
    Rect,
    brightness,
    overlay,
    refine,
)
from models.duplicates.provenance import (
    DECISIVE_DOUBT,
    Quantisation,
    Rounding,
    first_of,
    is_enlarged,
    rounding,
)

# Shots of a still scene differ in bytes by less than this share, and must show that one was made from the other.
SAME_BYTES = 0.05
# Sizes and proportions that differ by less than this share are the same.
SAME_SCALE = 0.02
# Mean JPEG steps from which compression takes away detail that people miss: about quality 65.
COARSE_STEPS = 40
# A plain surround keeps within so many levels of its tone, in all but this share of its pixels.
PLAIN_WITHIN, SPECKS = 12, 0.002
# A picture is set in a frame if this share of its rim, on some side, stands out from the plain ground beside it.
SEAM = 0.3


@dataclass(frozen=True)
class Original:
    """A file's upright (H, W, 3) `pixels`, which a very large one has fewer of than its `width` and `height`."""

    pixels: Bytes
    width: int
    height: int
    bytes: int
    quantisation: Quantisation | None = None

    @cached_property
    def levels(self) -> Bytes:
        return brightness(self.pixels)

    @property
    def coarseness(self) -> float:
        return float(self.quantisation.steps.mean()) if self.quantisation else 0


def compare(a: Original, b: Original, placement: Placement) -> Likeness | None:
    """How two copies differ. None unless compression, resampling and at most one edit explain every shared pixel."""
    turn, box = placement.turn, placement.box
    pixels, levels = turn.apply(b.pixels), turn.apply(b.levels)
    found = difference(*overlay(a.pixels, pixels, box)) if box is WHOLE else None
    if not found and (box is not WHOLE or pixels.shape != a.pixels.shape):
        box = refine(a.levels, levels, box)
        found = difference(*overlay(a.pixels, pixels, box)) if box.is_nested() else None
    if not found:
        return None

    in_b = WHOLE if box is WHOLE else box.inverse()
    sides = _Side(a, b, box, Placement(turn, in_b)), _Side.opposite(a, b, Placement(turn, box))
    traces = [side.rounding() for side in sides]
    if turn == UNTURNED and box is WHOLE and not found.edit and _are_two_shots(a, b, traces):
        return None
    likeness = _origins(sides, traces)
    likeness = _reshaped(likeness, sides, placement)
    if likeness.wider * likeness.sharper < 0 and {a.width, a.height} == {b.width, b.height}:
        return None  # one camera, zoomed in
    if not found.edit:
        return likeness
    unedited = 0 if found.edited is None else 2 * found.edited - 1
    if found.edit == "tone":  # brightening is commoner than darkening
        earlier = unedited or sign(float(b.levels.mean() - a.levels.mean()))
        return replace(likeness, change="edited", earlier=earlier)
    return replace(likeness, change="edited", unedited=unedited, earlier=unedited)


@dataclass(frozen=True)
class _Side:
    """One of a pair. The `other` lies at `box` in it, and it lies at `there` in the other once that is turned."""

    own: Original
    other: Original
    box: Rect
    there: Placement

    @classmethod
    def opposite(cls, a: Original, b: Original, placement: Placement) -> "_Side":
        back, box = placement.turn.inverse(), placement.box
        if box is WHOLE:
            return cls(b, a, WHOLE, Placement(back, WHOLE))
        return cls(b, a, box.inverse().turned(back), Placement(back, box.turned(back)))

    @property
    def resolution(self) -> Floats:
        """(2,): the file's pixels across and down what both show."""
        return np.asarray(self.box.extent(self.own.pixels) * self.own.width / self.own.pixels.shape[1])

    @property
    def zoom(self) -> Floats:
        """(2,): its resolution divided by the other's."""
        turn = self.there.turn
        size = np.array([self.other.width, self.other.height])[:: -1 if turn.transposed else 1]
        return np.asarray(self.resolution / (size * np.minimum(self.there.box.size, 1)))

    def rounding(self) -> Rounding:
        if not self.own.quantisation or not self.there.box.is_inside(1e-3):
            return Rounding()
        other = self.there.turn.apply(self.other.levels)
        return rounding(self.own.levels, self.own.quantisation, other, self.there.box)

    def is_enlarged(self, own: Rounding, other: Rounding) -> bool:
        (left, top), (right, bottom) = self.box.edges(self.own.levels).astype(int)
        shared = self.own.levels[top:bottom, left:right]
        return is_enlarged(shared, own, self.resolution / self.zoom, other)

    def surround(self) -> Literal["scene", "frame", "page"]:
        """What it has around the other: more of the scene, a plain frame, or a page or screen that shows it."""
        levels = self.own.levels.astype(np.int16)
        (left, top), (right, bottom) = self.box.edges(self.own.levels).round().astype(int)
        height, width = levels.shape
        outwards = [
            (levels[::-1, left:right], height - top),
            (levels[:, left:right], bottom),
            (levels[top:bottom, ::-1].T, width - left),
            (levels[top:bottom].T, right),
        ]
        seams, is_plain = [], True
        for rows, edge in outwards:
            if len(rows) - edge > max(RIM, SAME_EDGE * len(rows)):
                beyond = rows[edge + RIM :]
                tone = np.median(beyond[0])
                if (np.abs(beyond[0] - tone) > 2 * PLAIN_WITHIN).mean() > 0.05:
                    return "scene"
                seams.append((np.abs(rows[edge - 2] - tone) > PLAIN_WITHIN).mean())
                is_plain &= (np.abs(beyond[RIM:] - tone) > 2 * PLAIN_WITHIN).sum() <= SPECKS * beyond.size
        if is_plain and np.abs(left + right - width) + np.abs(top + bottom - height) <= 4:
            return "frame"  # though it may be as dark as the picture's own edge
        if max(seams, default=0) >= SEAM:
            return "frame" if is_plain else "page"
        is_island = len(seams) == 4 and not is_plain and not is_print(self.other.levels)
        return "page" if is_island else "scene"


def could_be_shots(bytes_a: int, bytes_b: int) -> bool:
    """Whether two files are as close in size as two shots of a still scene from one camera are."""
    return math.isclose(bytes_a, bytes_b, rel_tol=SAME_BYTES)


def _are_two_shots(a: Original, b: Original, traces: list[Rounding]) -> bool:
    turns = {each.quantisation and each.quantisation.turn for each in (a, b)}
    alike = a.pixels.shape == b.pixels.shape and could_be_shots(a.bytes, b.bytes)
    if not alike or len(turns) > 1 or any(trace.explains for trace in traces):
        return False
    return bool((a.levels == b.levels).mean() < 0.7)


def _origins(sides: tuple[_Side, _Side], traces: list[Rounding]) -> Likeness:
    """A Likeness that says only which is sharper and which came first."""
    larger = [bool(side.zoom.max() > 1 + SAME_SCALE) for side in sides]
    if any(larger):
        real = [larger[it] and not sides[it].is_enlarged(traces[it], traces[1 - it]) for it in (0, 1)]
        sharper, by_pixels = real[0] - real[1], larger[0] - larger[1]
        return Likeness("resized", sharper=sharper, earlier=sharper or -by_pixels, larger=by_pixels)
    a, b = (side.own.coarseness for side in sides)
    earlier = first_of(*traces) if min(it.gap for it in traces) < math.inf else sign(b - a)
    flagged = [bool(it.own.quantisation and it.own.quantisation.turn != UNTURNED) for it in sides]
    if flagged[0] != flagged[1] and min(it.doubt for it in traces) > DECISIVE_DOUBT:
        earlier = flagged[0] - flagged[1]  # cameras set a flag, and programs turn the pixels
    is_degraded = sign(b - a) == earlier and max(a, b) >= COARSE_STEPS
    return Likeness("re-encoded", sharper=earlier * is_degraded, earlier=earlier)


def _reshaped(likeness: Likeness, sides: tuple[_Side, _Side], placement: Placement) -> Likeness:
    for which, side in zip((1, -1), sides, strict=True):
        if not side.there.box.is_inside():
            surround = side.surround()
            if surround == "scene":
                return replace(likeness, change="cropped", wider=which, earlier=which)
            # A small copy with the frame cut off is no source of the large one.
            earlier = which if likeness.sharper == which and surround == "frame" else -which
            return replace(likeness, change="framed" if surround == "frame" else "edited", earlier=earlier)
    if placement.turn != UNTURNED:
        return replace(likeness, change="mirrored" if placement.turn.mirrors else "turned")
    across, down = sides[0].zoom
    if abs(math.log(across / down)) > SAME_SCALE:
        return replace(likeness, change="stretched")
    a, b = ((side.own.width, side.own.height) for side in sides)
    return replace(likeness, change="re-encoded" if a == b else "resized")
