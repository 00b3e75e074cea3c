"""The located images in part of a map, gathered on a grid."""

import math
from dataclasses import dataclass

from indexer.catalogue import Catalogue
from indexer.records import Filters

# A cell is a quarter of a map tile wide, or 64 pixels: room for one thumbnail.
CELLS_A_TILE = 4
# Cells double in size until no more than this span the bounds, either way.
MOST_CELLS_ACROSS = 32


@dataclass(frozen=True)
class Bounds:
    """In degrees. Longitudes may run past ±180, as on a map that repeats, or have `west` above `east`."""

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


@dataclass(frozen=True)
class Cell:
    """The mean place of `count` images, and the first of them."""

    lat: float
    lon: float
    count: int
    image_id: int


def cells(catalogue: Catalogue, filters: Filters, bounds: Bounds, zoom: int) -> list[Cell]:
    """The grid is fixed to the Earth, so that clusters stay put while the map is dragged."""
    south, north = max(bounds.south, -90), min(bounds.north, 90)
    size = 360 / CELLS_A_TILE / 2**zoom
    while max(bounds.width, north - south) > MOST_CELLS_ACROSS * size:
        size *= 2
    west = math.remainder(bounds.west, 360)
    east = west + bounds.width
    condition, parameters = filters.sql()
    rows = catalogue.execute(
        f"""SELECT round(avg(lat), 9), round(avg(lon), 9), count(*), min(id) FROM files
            WHERE {condition} AND lat BETWEEN ? AND ? AND (lon BETWEEN ? AND ? OR lon <= ?)
            GROUP BY CAST((lat + 90) / ? AS INTEGER), CAST((lon + 180) / ? AS INTEGER)""",
        [*parameters, south, north, west, east, east - 360, size, size],
    )
    return [Cell(*row) for row in rows]
