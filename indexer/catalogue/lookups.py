"""Filling the tables of lookups.sql, in which filters find files by what is said of them."""

import json
import sqlite3
from functools import lru_cache

from indexer.catalogue import spelling
from indexer.names import caseless

_OWNERS = {"facts": "file", "tags": "file", "places": "file", "keywords": "rowid"}


def catch_up(connection: sqlite3.Connection) -> None:
    """At the end of each transaction, for the files that it changed."""
    if not connection.execute("SELECT 1 FROM due LIMIT 1").fetchall():
        return
    for table, file in _OWNERS.items():
        connection.execute(f"DELETE FROM {table} WHERE {file} IN (SELECT file FROM due)")
    changed = connection.execute(
        """SELECT id, path, label, external_id, metadata, tags, lat, lon
           FROM due CROSS JOIN files ON id = file WHERE state = 'present' """
    )
    for file, path, label, key, metadata_json, tags_json, lat, lon in changed:
        metadata, tags = json.loads(metadata_json or "{}"), json.loads(tags_json or "[]")
        facts = [(file, name, value, spelling.number(value)) for name, value in metadata.items()]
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


@lru_cache(4096)
def _place_name(lat: float, lon: float) -> str | None:
    import numpy as np  # only here, as `info` and an unchanged `index` load no numeric library

    from models.geo.towns import place_name
    from models.sphere import to_vectors

    return place_name(to_vectors(np.array([lat, lon])))
