"""The towns that tell where a map is."""

from functools import cache

import numpy as np

from app.schemas import Town
from indexer.catalogue import spelling
from indexer.filters.bounds import Bounds
from models.arrays import Floats
from models.geo.towns import all_towns
from models.sphere import to_vectors


def towns_around(bounds: Bounds, name: str, limit: int) -> list[Town]:
    """Those within the bounds by size, and then the others by their distance from the middle."""
    names, vectors, populations = all_towns()
    lat, lon = _degrees()
    middle = to_vectors(np.array([(bounds.south + bounds.north) / 2, sum(bounds.longitudes) / 2]))
    merit = np.where(bounds.holds(lat, lon), 1 + populations, vectors @ middle)
    rows = np.arange(len(names))
    if name.strip():
        wanted = _plain(name)
        rows = np.flatnonzero([bool(wanted) and it.startswith(wanted) for it in _plain_names()])
    best = rows[np.argsort(-merit[rows], kind="stable")[:limit]]
    return [Town(name=names[it], lat=round(lat[it], 5), lon=round(lon[it], 5)) for it in best]


@cache
def _degrees() -> tuple[Floats, Floats]:
    x, y, z = all_towns()[1].T
    return np.degrees(np.arcsin(z)), np.degrees(np.arctan2(y, x))


@cache
def _plain_names() -> list[str]:
    return [_plain(name) for name in all_towns()[0]]


def _plain(name: str) -> str:
    return " ".join(spelling.words(name))
