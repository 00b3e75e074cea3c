"""Finding towns: those in a part of the map, and those of a typed name."""

import json
from collections import defaultdict
from functools import cache

import numpy as np

from app.schemas import Town
from indexer.catalogue import spelling
from indexer.filters.bounds import Bounds
from models.arrays import Floats
from models.geo.towns import TOWNS, all_towns
from models.sphere import to_vectors

# No town's name with its region and country has more. It bounds the ways to split what is typed.
MOST_WORDS = 24


def towns_around(bounds: Bounds, name: str, limit: int) -> list[Town]:
    """The best matches of `name` first. Then those within the bounds by size, and the others by distance."""
    towns = all_towns()
    lat, lon = _degrees()
    middle = to_vectors(np.array([(bounds.south + bounds.north) / 2, sum(bounds.longitudes) / 2]))
    merit = np.where(bounds.holds(lat, lon), 1 + towns.populations, towns.vectors @ middle)
    if name.strip():
        ranks = _names().matching(name)
        best = sorted(ranks, key=lambda row: (ranks[row], -merit[row]))[:limit]
    else:
        best = np.argsort(-merit, kind="stable")[:limit].tolist()
    return [Town(name=towns.names[it], lat=round(lat[it], 5), lon=round(lon[it], 5)) for it in best]


class _Names:
    """What may be typed for each town. A town is known by its row in `all_towns`."""

    def __init__(self) -> None:
        self._usual: list[str] = []
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._surroundings: list[frozenset[str]] = []
        rows = json.loads(TOWNS.with_name("town_names.json").read_bytes())
        for row, (names, regions, countries) in enumerate(rows):
            plain = [*map(_plain, names.split("|"))]
            self._usual.append(plain[0])
            self._surroundings.append(_surroundings(regions, countries))
            for name in set(plain):
                self._by_name[name].append(row)

    def matching(self, typed: str) -> dict[int, tuple[int, ...]]:
        """Each matching town's rank, where lower is better.

        A whole name, with or without a whole region or country after it, beats one that is only begun. A town's
        usual name beats its names in other languages.
        """
        words = _plain(typed).split()
        if not 0 < len(words) <= MOST_WORDS:
            return {}
        whole = " ".join(words)
        ranks: dict[int, tuple[int, ...]] = {
            row: (1, 0) for row, name in enumerate(self._usual) if name.startswith(whole)
        }
        for count in range(1, len(words) + 1):
            name, rest = " ".join(words[:count]), " ".join(words[count:])
            for row in self._by_name.get(name, ()):
                if any(it.startswith(rest) for it in self._surroundings[row]):
                    rank = rest not in self._surroundings[row], name != self._usual[row], bool(rest)
                    ranks[row] = min(rank, ranks.get(row, rank))
        return ranks


@cache
def _surroundings(regions: str, countries: str) -> frozenset[str]:
    """What may follow a town's name: its region, its country, both, or nothing."""
    return frozenset(
        _plain(f"{region} {country}")
        for region in ("", *regions.split("|"))
        for country in ("", *countries.split("|"))
    )


@cache
def _names() -> _Names:
    return _Names()


@cache
def _degrees() -> tuple[Floats, Floats]:
    x, y, z = all_towns().vectors.T
    return np.degrees(np.arcsin(z)), np.degrees(np.arctan2(y, x))


def _plain(name: str) -> str:
    return " ".join("st" if word in ("saint", "sankt") else word for word in spelling.words(name))
