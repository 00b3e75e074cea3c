"""What very many files have in common, and so takes SQLite long to list: 80 ms for each million."""

from collections.abc import Iterator

import numpy as np

from indexer.catalogue.catalogue import Catalogue
from indexer.filters.conditions import AllOf, AnyOf, Condition, Lookup
from indexer.filters.filters import Filters
from indexer.filters.metadata import has_key, has_value
from models.arrays import Floats


def lookups(catalogue: Catalogue, least: int) -> list[Lookup]:
    """Those for each key, value, label, tag and keyword that at least so many files have."""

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


def numeric_keys(catalogue: Catalogue, least: int) -> list[str]:
    """The metadata keys under which at least so many files have a number."""
    sql = "SELECT key FROM facts WHERE number IS NOT NULL GROUP BY key HAVING count(*) >= ?"
    return [key for (key,) in catalogue.execute(sql, [least])]


def numbers(catalogue: Catalogue, key: str) -> Floats:
    """(N, 2): a file's id, and its number under the key."""
    rows = catalogue.execute("SELECT file, number FROM facts WHERE key = ? AND number IS NOT NULL", [key])
    return np.fromiter(rows, (np.float64, 2))


def places(catalogue: Catalogue) -> Floats:
    """(N, 3): a file's id, its latitude and its longitude, from south to north."""
    sql = "SELECT id, lat, lon FROM files WHERE state = 'present' AND lat IS NOT NULL ORDER BY lat"
    return np.fromiter(catalogue.execute(sql), (np.float64, 3))


def _lookups_in(condition: Condition) -> Iterator[Lookup]:
    if isinstance(condition, Lookup):
        yield condition
    elif isinstance(condition, AllOf | AnyOf):
        for part in condition.parts:
            yield from _lookups_in(part)
