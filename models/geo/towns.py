"""Naming a spot by the nearest town, offline, from GeoNames."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from models.arrays import Floats
from models.location import EARTH_RADIUS_KM
from models.sphere import kilometres, to_vectors

TOWNS = Path(__file__).with_name("vendor") / "towns.json"  # written by hatch_build.py
# Within this a spot is named for the town; up to the second it is "near" it.
IN_TOWN_KM = 15
NEAR_TOWN_KM = 250
# Towns this much further than the nearest still compete, and the largest wins: a city over its boroughs.
SAME_CITY_KM = 6
# People on a square kilometre, which gives a town's extent. Fewer lets a wider radius bear its name.
TOWN_DENSITY = 2000
# A circle wider than this is not even near one town.
WIDEST_NAMED_KM = 25


def place_name(vector: Floats, radius_km: float = 0) -> str | None:
    """For the circle round a (3,) unit vector. One that is wider than its town is only "near" it."""
    names, vectors, populations = all_towns()
    reach = (NEAR_TOWN_KM + SAME_CITY_KM) / EARTH_RADIUS_KM
    band = slice(*np.searchsorted(vectors[:, 2], [vector[2] - reach, vector[2] + reach]))
    distances = kilometres(vectors[band], vector)
    nearest = distances.min(initial=np.inf)
    if nearest > NEAR_TOWN_KM or radius_km > WIDEST_NAMED_KM:
        return None
    town = band.start + int(np.where(distances <= nearest + SAME_CITY_KM, populations[band], -1).argmax())
    extent_km = min(np.sqrt(populations[town] / (np.pi * TOWN_DENSITY)), IN_TOWN_KM)
    name: str = names[town]
    return name if nearest <= IN_TOWN_KM and radius_km <= extent_km else f"near {name}"


@cache
def all_towns() -> tuple[tuple[str, ...], Floats, Floats]:
    """Names, (N, 3) unit vectors and populations. From south to north, so that only a band of them need be measured."""
    towns = sorted(json.loads(TOWNS.read_bytes()), key=lambda town: town[1])
    names, lats, lons, populations = zip(*towns, strict=True)
    return names, np.asfortranarray(to_vectors(np.column_stack([lats, lons]))), np.array(populations, float)
