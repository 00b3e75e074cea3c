"""Naming a spot by the nearest town, offline, from GeoNames."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from models.arrays import Floats
from models.sphere import kilometres, to_vectors

TOWNS = Path(__file__).parents[1] / "page" / "vendor" / "towns.json"  # written by hatch_build.py
# Within this a spot is named for the town; up to the second it is "near" it.
IN_TOWN_KM = 15
NEAR_TOWN_KM = 250
# Towns this much further than the nearest still compete, and the largest wins: a city over its boroughs.
SAME_CITY_KM = 6


def place_name(vector: Floats) -> str | None:
    """For a (3,) unit vector."""
    names, vectors, populations = _towns()
    distances = kilometres(vectors, vector)
    nearest = distances.min()
    if nearest > NEAR_TOWN_KM:
        return None
    name: str = names[np.where(distances <= nearest + SAME_CITY_KM, populations, -1).argmax()]
    return name if nearest <= IN_TOWN_KM else f"near {name}"


@cache
def _towns() -> tuple[tuple[str, ...], Floats, Floats]:
    names, lats, lons, populations = zip(*json.loads(TOWNS.read_bytes()), strict=True)
    return names, to_vectors(np.column_stack([lats, lons])), np.array(populations, float)
