"""The places that the text model can be asked about: the chief towns, and famous sights and landscapes."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from models.arrays import Floats, Ints
from models.geo.towns import TOWNS
from models.sphere import to_vectors

SIGHTS = Path(__file__).with_name("sights.csv")
# Photos grow more slowly than population. A sight draws as many as a city of this size.
POPULATION_POWER = 0.6
SIGHT_POPULATION = 4_000_000
# A place counts at least as this many people: the least of them are islands that live on visitors.
LEAST_POPULATION = 20_000

Town = tuple[str, str, float, float, int]


def chief_towns() -> list[Town]:
    towns: list[Town] = json.loads(TOWNS.with_name("chief_towns.json").read_bytes())
    return towns


@dataclass(frozen=True)
class Gazetteer:
    """P places. `regions` are countries or US states, `places` (P, 3), and `popularity` (P,) sums to one."""

    names: Sequence[str]
    regions: Sequence[str]
    places: Floats
    popularity: Floats

    @classmethod
    def of(cls, towns: Sequence[Town]) -> Self:
        """From each town's name, region, latitude, longitude and population."""
        with SIGHTS.open(encoding="utf-8", newline="") as file:
            sights = [
                (row["name"], row["region"], float(row["lat"]), float(row["lon"]), SIGHT_POPULATION)
                for row in csv.DictReader(line for line in file if not line.startswith("#"))
            ]
        names, regions, lats, lons, populations = zip(*towns, *sights, strict=True)
        popularity = np.maximum(populations, LEAST_POPULATION) ** POPULATION_POWER
        full_names = [f"{name}, {region}" for name, region in zip(names, regions, strict=True)]
        return cls(
            full_names, regions, to_vectors(np.column_stack([lats, lons])), popularity / popularity.sum()
        )

    def nearest(self, spots: Floats) -> Ints:
        """The nearest place to each of (N, 3) spots."""
        parts = np.array_split(spots, len(spots) // 1000 + 1)
        return np.concatenate([(part @ self.places.T).argmax(axis=1) for part in parts])
