"""Saved answers to the lookups that pass very many files, which a large catalogue is slow to list."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from indexer.catalogue import spelling
from indexer.catalogue.catalogue import Catalogue
from indexer.filters import common_terms
from indexer.filters import store as filtered
from indexer.filters.conditions import AllOf, Lookup, NumberLookup, PlaceLookup
from models.arrays import Bytes, Floats, Ints, Mask, integers

# What so many files have is saved, at a bit or a number for every file. Fewer take SQLite under 20 ms to list.
COMMON_FROM = 200_000
# Each file that has changed since is tested on its own, which past so many revisions is no quicker.
MOST_REVISIONS_BEHIND = 3000

_ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_ARRAYS = "bitmaps", "numbers", "places"


@dataclass(frozen=True)
class CommonLookups:
    """As of a `revision`, for F file ids.

    Each of the `lookups`, as text, has a row of the (L, F / 8) `bitmaps`, and each of the metadata `keys` a row
    of the (K, F) `numbers`. The (3, N) `places` are ids, rising latitudes, and longitudes.
    """

    revision: int
    lookups: list[str]
    keys: list[str]
    bitmaps: Bytes
    numbers: Floats
    places: Floats

    @classmethod
    def build(cls, catalogue: Catalogue, file_ids: Ints) -> Self | None:
        """Within a transaction, for the present files. None if they are few."""
        if len(file_ids) < COMMON_FROM:
            return None
        size, lookups = file_ids.max() + 1, common_terms.lookups(catalogue, COMMON_FROM)
        bitmaps = np.zeros((len(lookups), (size + 7) // 8), np.uint8)
        for bitmap, lookup in zip(bitmaps, lookups, strict=True):
            bitmap[:] = np.packbits(_marked(integers(filtered.files_passing(catalogue, lookup)), size))
        keys = common_terms.numeric_keys(catalogue, COMMON_FROM)
        numbers = np.full((len(keys), size), np.nan)
        for row, key in zip(numbers, keys, strict=True):
            ids, values = common_terms.numbers(catalogue, key).T
            row[ids.astype(np.intp)] = values
        places = np.ascontiguousarray(common_terms.places(catalogue).T)
        return cls(catalogue.revision(), [_as_text(it) for it in lookups], keys, bitmaps, numbers, places)

    @classmethod
    def load(cls, directory: Path) -> Self:
        arrays = {name: np.load(directory / f"{name}.npy", mmap_mode="r") for name in _ARRAYS}
        return cls(**json.loads((directory / "names.json").read_bytes()), **arrays)

    def save(self, directory: Path) -> None:
        for name in _ARRAYS:
            np.save(directory / name, getattr(self, name))
        names = {name: value for name, value in vars(self).items() if name not in _ARRAYS}
        (directory / "names.json").write_text(json.dumps(names))

    def passing(self, catalogue: Catalogue, lookup: Lookup, file_ids: Ints) -> Mask | None:
        """Within a transaction: which of the present files pass now. None if the catalogue must be asked."""
        behind = catalogue.revision() - self.revision
        if not 0 <= behind <= MOST_REVISIONS_BEHIND or (saved := self._saved(lookup)) is None:
            return None
        changed, passed = (
            integers(filtered.pairs(catalogue, (), it, self.revision)[0]) for it in (AllOf(()), lookup)
        )
        passes = np.pad(saved, (0, max(file_ids.max(initial=0), changed.max(initial=0)) + 1))
        passes[changed] = False
        passes[passed] = True
        return passes[file_ids]

    def _saved(self, lookup: Lookup) -> Mask | None:
        """By file id."""
        if isinstance(lookup, PlaceLookup):
            first = np.searchsorted(self.places[1], lookup.south)
            ids, lat, lon = self.places[:, first : np.searchsorted(self.places[1], lookup.north, "right")]
            return _marked(ids[lookup.holds(lat, lon)].astype(np.intp), self.numbers.shape[1])
        if isinstance(lookup, NumberLookup):
            # A key with accents may be stored in two ways, of which only one is common.
            if lookup.key not in self.keys or len(set(spelling.forms(lookup.key))) > 1:
                return None
            numbers = self.numbers[self.keys.index(lookup.key)]
            return np.asarray(_ORDERINGS[lookup.ordering](numbers, lookup.bound))
        if (text := _as_text(lookup)) in self.lookups:
            return np.unpackbits(self.bitmaps[self.lookups.index(text)]).view(bool)
        return None


def _as_text(lookup: Lookup) -> str:
    return repr((lookup.ids_sql, lookup.parameters))


def _marked(ids: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[ids] = True
    return mask
