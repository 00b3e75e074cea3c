"""The name and time zone of a spot, by the nearest town in GeoNames. It needs no network."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from models.arrays import Floats
from models.location import EARTH_RADIUS_KM, Location
from models.sphere import kilometres, to_vectors

TOWNS = Path(__file__).with_name("vendor") / "town_rows.json"  # written by hatch_build.py
# Within this a spot is named for the town; up to the second it is "near" it.
IN_TOWN_KM = 15
NEAR_TOWN_KM = 250
# Towns this much further than the nearest still compete, and the largest wins: a city over its boroughs.
SAME_CITY_KM = 6
# People on a square kilometre, which gives a town's extent. Fewer lets a wider radius bear its name.
TOWN_DENSITY = 2000
# A circle wider than this is not even near one town.
WIDEST_NAMED_KM = 25


class Towns(NamedTuple):
    """N towns from south to north, so that only a band of them need be measured. `vectors` are (N, 3)."""

    names: tuple[str, ...]
    vectors: Floats
    populations: Floats
    zones: tuple[str, ...]


def place_name(vector: Floats, radius_km: float = 0) -> str | None:
    """The name of the circle round a (3,) unit vector. One that is wider than its town is only "near" it."""
    towns = all_towns()
    band, distances = _nearby(vector)
    nearest = distances.min(initial=np.inf)
    if nearest > NEAR_TOWN_KM or radius_km > WIDEST_NAMED_KM:
        return None
    sizes = np.where(distances <= nearest + SAME_CITY_KM, towns.populations[band], -1)
    extent_km = min(np.sqrt(sizes.max() / (np.pi * TOWN_DENSITY)), IN_TOWN_KM)
    name: str = towns.names[band.start + int(sizes.argmax())]
    return name if nearest <= IN_TOWN_KM and radius_km <= extent_km else f"near {name}"


def time_zone(place: Location) -> ZoneInfo | None:
    """The time zone of the nearest town, or None if no town is near."""
    band, distances = _nearby(to_vectors(np.array([place.lat, place.lon])))
    if distances.min(initial=np.inf) > NEAR_TOWN_KM:
        return None
    return ZoneInfo(all_towns().zones[band.start + int(distances.argmin())])


@cache
def all_towns() -> Towns:
    names, lats, lons, populations, zones = zip(*json.loads(TOWNS.read_bytes()), strict=True)
    vectors = np.asfortranarray(to_vectors(np.column_stack([lats, lons])))
    return Towns(names, vectors, np.array(populations, float), zones)


def _nearby(vector: Floats) -> tuple[slice, Floats]:
    """The towns whose latitude is within reach, and their distances in kilometres."""
    vectors, reach = all_towns().vectors, (NEAR_TOWN_KM + SAME_CITY_KM) / EARTH_RADIUS_KM
    band = slice(*np.searchsorted(vectors[:, 2], [vector[2] - reach, vector[2] + reach]))
    return band, kilometres(vectors[band], vector)
