"""Filling the tables of lookups.sql, in which filters find files by what is said of them."""

import json
import sqlite3
from functools import lru_cache

from indexer.catalogue import spelling
from indexer.manifest.amounts import number
from indexer.names import caseless

_FILE_COLUMNS = {"facts": "file", "tags": "file", "places": "file", "keywords": "rowid"}


def catch_up(connection: sqlite3.Connection) -> None:
    """Refill the tables for the files that have changed. It is called at the end of each transaction."""
    if not connection.execute("SELECT 1 FROM due LIMIT 1").fetchall():
        return
    for table, file in _FILE_COLUMNS.items():
        connection.execute(f"DELETE FROM {table} WHERE {file} IN (SELECT file FROM due)")
    changed = connection.execute(
        """SELECT id, path, label, external_id, metadata, tags, lat, lon, given
           FROM due CROSS JOIN files ON id = file WHERE state = 'present' """
    )
    for file, path, label, key, metadata_json, tags_json, lat, lon, given in changed:
        metadata, tags = json.loads(metadata_json or "{}"), json.loads(tags_json or "[]")
        numbers = _column_numbers(given)
        facts = [
            (file, name, text, numbers.get((name, text), number(text))) for name, text in metadata.items()
        ]
        connection.executemany("INSERT INTO facts VALUES (?, ?, ?, ?)", facts)
        connection.executemany(
            "REPLACE INTO tags VALUES (?, ?, ?)", [(file, caseless(it), it) for it in tags]
        )
        if place := None if lat is None else _place_name(round(lat, 3), round(lon, 3)):
            connection.execute("INSERT INTO places VALUES (?, ?)", [file, place])
        texts = (path or b"").decode(errors="replace"), label, key, place, *tags, *metadata.values()
        words = spelling.words(" ".join(filter(None, texts)))
        connection.execute("INSERT INTO keywords (rowid, words) VALUES (?, ?)", [file, " ".join(words)])
    connection.execute("DELETE FROM due")


def _column_numbers(given: str) -> dict[tuple[str, str], float]:
    """By key and text, the numbers that a manifest's columns have settled."""
    said = json.loads(given) if '"numbers"' in given else {}
    return {(name, said["metadata"][name]): value for name, value in said.get("numbers", {}).items()}


@lru_cache(4096)
def _place_name(lat: float, lon: float) -> str | None:
    import numpy as np  # only here, as `info` and an unchanged `index` load no numeric library

    from models.geo.towns import place_name
    from models.sphere import to_vectors

    return place_name(to_vectors(np.array([lat, lon])))
