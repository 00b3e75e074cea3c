"""Saved answers to the lookups that pass very many files, which SQLite lists at 80 ms a million."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from indexer.catalogue import spelling
from indexer.catalogue.catalogue import Catalogue
from indexer.filters import store as filtered
from indexer.filters.conditions import AllOf, AnyOf, Condition, Lookup, NumberLookup, PlaceLookup
from indexer.filters.filters import Filters
from indexer.filters.metadata import has_key, has_value
from models.arrays import Bytes, Floats, Ints, Mask, integers

# A lookup that so many files pass is saved, at a bit or a number a file. Fewer take SQLite under 20 ms.
COMMON_FROM = 200_000
# Files that have changed since are tested one by one. After so many revisions, the saved answers save no time.
MOST_REVISIONS_BEHIND = 3000

_ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_ARRAYS = "bitmaps", "numbers", "places"


@dataclass(frozen=True)
class CommonLookups:
    """The saved answers as of a `revision`, for F file ids.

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
        """The answers for the present files, or None if those are few. Call it within a transaction."""
        if len(file_ids) < COMMON_FROM:
            return None
        size, lookups = file_ids.max() + 1, _common_lookups(catalogue, COMMON_FROM)
        bitmaps = np.zeros((len(lookups), (size + 7) // 8), np.uint8)
        for bitmap, lookup in zip(bitmaps, lookups, strict=True):
            bitmap[:] = np.packbits(_marked(integers(filtered.files_passing(catalogue, lookup)), size))
        keys = _numeric_keys(catalogue, COMMON_FROM)
        numbers = np.full((len(keys), size), np.nan)
        for row, key in zip(numbers, keys, strict=True):
            ids, values = _numbers(catalogue, key).T
            row[ids.astype(np.intp)] = values
        places = np.ascontiguousarray(_places(catalogue).T)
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
        """Which of the present files pass now, or None if no answer is saved. Call it within a transaction."""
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
        """The saved answer, by file id."""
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


def _common_lookups(catalogue: Catalogue, least: int) -> list[Lookup]:
    """A lookup for each key, value, label, tag and keyword that at least so many files have."""

    def common(columns: str, rows: str) -> list[tuple[str, ...]]:
        sql = f"SELECT {columns} FROM {rows} GROUP BY {columns} HAVING count(*) >= ?"
        return catalogue.execute(sql, [least]).fetchall()

    catalogue.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab (main, keywords, row)")
    words = catalogue.execute("SELECT term FROM temp.terms WHERE doc >= ?", [least]).fetchall()
    labels = common("label", "files WHERE state = 'present' AND label IS NOT NULL")
    filters = [
        *(Filters(keywords=word) for (word,) in words),
        *(Filters(labels=it) for it in labels),
        *(Filters(tags=it) for it in common("caseless", "tags")),
        *(Filters(metadata=(has_key(key),)) for (key,) in common("key", "facts")),
        *(Filters(metadata=(has_value(key, [value]),)) for key, value in common("key, value", "facts")),
    ]
    return [lookup for it in filters for lookup in _lookups_in(it.condition(catalogue))]


def _numeric_keys(catalogue: Catalogue, least: int) -> list[str]:
    """The metadata keys under which at least so many files have a number."""
    sql = "SELECT key FROM facts WHERE number IS NOT NULL GROUP BY key HAVING count(*) >= ?"
    return [key for (key,) in catalogue.execute(sql, [least])]


def _numbers(catalogue: Catalogue, key: str) -> Floats:
    """(N, 2): a file's id, and its number under the key."""
    rows = catalogue.execute("SELECT file, number FROM facts WHERE key = ? AND number IS NOT NULL", [key])
    return np.fromiter(rows, (np.float64, 2))


def _places(catalogue: Catalogue) -> Floats:
    """(N, 3): a file's id, its latitude and its longitude, from south to north."""
    sql = "SELECT id, lat, lon FROM files WHERE state = 'present' AND lat IS NOT NULL ORDER BY lat"
    return np.fromiter(catalogue.execute(sql), (np.float64, 3))


def _lookups_in(condition: Condition) -> Iterator[Lookup]:
    if isinstance(condition, Lookup):
        yield condition
    elif isinstance(condition, AllOf | AnyOf):
        for part in condition.parts:
            yield from _lookups_in(part)


def _as_text(lookup: Lookup) -> str:
    return repr((lookup.ids_sql, lookup.parameters))


def _marked(ids: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[ids] = True
    return mask
