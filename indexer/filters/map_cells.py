"""The located images in part of a map, gathered on a grid."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from indexer.catalogue.catalogue import Catalogue
from indexer.filters.bounds import Bounds
from models.arrays import Floats, Ints, among, integers

# A cell is a quarter of a map tile wide, or 64 pixels: room for one thumbnail.
CELLS_A_TILE = 4
# Cells double in size until no more than this span the bounds, either way.
MOST_CELLS_ACROSS = 32


@dataclass(frozen=True)
class Cell:
    """The mean place of `count` images, the first of them, and the bounds that hold them all."""

    lat: float
    lon: float
    count: int
    image_id: int
    bounds: Bounds


def cells(catalogue: Catalogue, bounds: Bounds, zoom: int, only: Ints | None = None) -> list[Cell]:
    """Of all images, or `only` those with these ids.

    The grid is fixed to the Earth, so that clusters stay put while the map is dragged.
    """
    south, north = max(bounds.south, -90), min(bounds.north, 90)
    size = 360 / CELLS_A_TILE / 2**zoom
    while max(bounds.width, north - south) > MOST_CELLS_ACROSS * size:
        size *= 2
    west, _ = bounds.longitudes

    ids, lat, lon = _places(catalogue, catalogue.get("location_edits"))
    shown = bounds.holds(lat, lon)
    if only is not None:
        shown &= among(ids, only)
    ids, lat, lon = ids[shown], lat[shown], lon[shown]
    rows = _steps(lat + 90, size) - int((south + 90) / size)
    # Counted from the western edge, and on across the date line. Longitude 180 has a column of its own.
    columns = (_steps(lon + 180, size) - int((west + 180) / size)) % (round(360 / size) + 1)
    return _gathered(rows * (columns.max(initial=0) + 1) + columns, ids, lat, lon)


@lru_cache(maxsize=1)
def _places(catalogue: Catalogue, location_edits: int) -> tuple[Ints, Floats, Floats]:
    """Every located image's id, latitude and longitude, kept until the next edit: SQL groups slowly."""
    [columns] = catalogue.execute(
        """SELECT group_concat(id), group_concat(CAST(round(lat * 1e9) AS INTEGER)),
                  group_concat(CAST(round(lon * 1e9) AS INTEGER))
           FROM files WHERE state = 'present' AND lat IS NOT NULL"""
    )
    ids, lat, lon = map(integers, columns)
    return ids, lat / 1e9, lon / 1e9


def _steps(degrees: Floats, size: float) -> Ints:
    return (degrees / size).astype(np.intp)


def _gathered(cell_of: Ints, ids: Ints, lat: Floats, lon: Floats) -> list[Cell]:
    counts = np.bincount(cell_of)
    used = np.flatnonzero(counts)

    def least(values: Ints | Floats) -> Any:
        found = np.full(len(counts), values.max(initial=0))
        np.minimum.at(found, cell_of, values)
        return found[used]

    lats, lons = ((np.bincount(cell_of, it)[used] / counts[used]).round(9).tolist() for it in (lat, lon))
    edges = (it.tolist() for it in (least(lon), least(lat), -least(-lon), -least(-lat)))
    return list(map(Cell, lats, lons, counts[used].tolist(), least(ids).tolist(), map(Bounds, *edges)))
