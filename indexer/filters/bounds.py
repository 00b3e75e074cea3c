"""A part of the map between two meridians and two parallels."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.arrays import Floats, Mask


@dataclass(frozen=True)
class Bounds:
    """A rectangle in degrees. Longitudes may run past ±180, as on a map that repeats, or have `west` above `east`."""

    west: float
    south: float
    east: float
    north: float

    @property
    def width(self) -> float:
        return (
            min(self.east - self.west, 360)
            if self.west <= self.east
            else (self.east % 360 - self.west % 360) % 360
        )

    @property
    def longitudes(self) -> tuple[float, float]:
        """West within ±180, and east from there on. An east past 180 has crossed the date line."""
        west = math.remainder(self.west, 360)
        return west, west + self.width

    def holds(self, lat: "Floats", lon: "Floats") -> "Mask":
        west, east = self.longitudes
        return (
            (self.south <= lat) & (lat <= self.north) & ((west <= lon) & (lon <= east) | (lon <= east - 360))
        )
