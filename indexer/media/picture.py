"""What is asked of a file, and what reading it gives."""

from dataclasses import dataclass
from typing import Literal

from indexer.annotations import Annotations
from indexer.media.errors import BadRegion, OverBudget, TooLarge
from models.arrays import Bytes
from models.location import Location

# Twice the largest phone photo; in colour, 1.6 GB while it is decoded.
MOST_PIXELS = 400_000_000
LONGEST_SIDE = 1_000_000
# Of a TIFF or a PDF. Every page's picture is held at once.
MOST_PAGES = 1000

Size = tuple[int, int]


@dataclass(frozen=True)
class Picture:
    """One frame. `pixels` is (H, W, 3), upright and in sRGB; `width` and `height` are the original's."""

    pixels: Bytes
    width: int
    height: int
    time_s: float | None = None


@dataclass(frozen=True)
class Media:
    kind: Literal["image", "video"]
    pictures: list[Picture]
    annotations: Annotations

    @property
    def location(self) -> Location | None:
        return self.annotations.location


@dataclass(frozen=True)
class Region:
    """A rectangle, in pixels of the upright original."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class View:
    """The part of a picture that is wanted, its longest side, and the pixels that decoding may hold."""

    side: int
    region: Region | None = None
    pixel_budget: int | None = None

    def box(self, size: Size) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the part that lies within an upright original of `size`."""
        width, height = size
        region = self.region or Region(0, 0, width, height)
        if region.width <= 0 or region.height <= 0:
            raise BadRegion("The region needs a width and a height above zero.")
        left, right = max(region.x, 0), min(region.x + region.width, width)
        top, bottom = max(region.y, 0), min(region.y + region.height, height)
        if left >= right or top >= bottom:
            raise BadRegion(f"The region lies outside the picture, which is {width} × {height} pixels.")
        return left, top, right, bottom

    def scale(self, size: Size) -> float:
        """The factor, at most one, that brings that part down to `side`."""
        left, top, right, bottom = self.box(size)
        return min(1, self.side / max(right - left, bottom - top))

    def claim(self, pixels: int) -> None:
        if self.pixel_budget is not None and pixels > self.pixel_budget:
            raise OverBudget(pixels)


def check_size(size: Size) -> None:
    width, height = size
    if width * height > MOST_PIXELS or max(size) > LONGEST_SIDE:
        raise TooLarge(
            f"The picture is {width:,} × {height:,} pixels; "
            f"the limit is {MOST_PIXELS // 10**6} megapixels, and {LONGEST_SIDE:,} on a side."
        )


def scaled(size: tuple[float, float], factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))
