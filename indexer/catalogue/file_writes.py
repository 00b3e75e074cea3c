"""An update's writes to the rows of the folders' files. Each is made within a transaction."""

import json
import os
import sqlite3
from dataclasses import dataclass
from typing import Any

from indexer.annotations import Annotations
from indexer.catalogue.catalogue import Catalogue
from indexer.description import Description

_KEY = "'$.external_id'"
_GIVEN = "given = :given"
_PLACED = f"folder = :folder, path = :path, {_GIVEN}"
# An image may be deleted over HTTP at any moment of a run, and stays so.
_ATTACHED = """size = :size, mtime_ns = :mtime_ns, content = :content, failure = NULL,
    state = iif(state = 'deleted', state, 'present'),
    annotated = coalesce(:annotated, iif(content IS :content, annotated, '{}')),
    sidecars = iif(:annotated IS NULL, iif(content IS :content, sidecars, NULL), '')"""
_ABSENT = "state = iif(state = 'deleted', state, 'missing'), failure = NULL"


@dataclass(frozen=True)
class Sighting:
    """A file as it was found in a folder, which is named by its id."""

    folder: int
    path: str
    size: int
    mtime_ns: int
    given: str

    @property
    def columns(self) -> dict[str, Any]:
        return vars(self) | {"path": os.fsencode(self.path)}


class FileWriter:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.keys_in_use: list[str] = []
        """External ids that a manifest gives, but another image has."""

    def add(self, file: Sighting) -> int:
        """A new row's id. It counts as failed until it is given a content."""
        insert = "INSERT INTO files (folder, path, given, state) VALUES (:folder, :path, :given, 'failed')"
        return self._catalogue.execute(insert, file.columns).lastrowid or 0

    def place(self, row_id: int, file: Sighting) -> None:
        self._update(row_id, _PLACED, file.columns)

    def attach(self, row_id: int, file: Sighting, content: str, embedded: Annotations | None = None) -> None:
        """Give a row its content. Without `embedded`, the annotations of a new content are read later."""
        said = {"content": content, "annotated": embedded and Description.of(embedded).to_json()}
        self._update(row_id, f"{_PLACED}, {_ATTACHED}", file.columns | said)

    def annotate(self, row_id: int, annotations: Annotations | None, sidecars: str) -> None:
        """Store what a file and its sidecars say. With None, the earlier annotations stay."""
        self._catalogue.execute(
            "UPDATE files SET annotated = coalesce(?, annotated), sidecars = ? WHERE id = ? AND state = 'present'",
            [annotations and Description.of(annotations).to_json(), sidecars, row_id],
        )

    def describe(self, row_id: int, given: str) -> None:
        self._update(row_id, _GIVEN, {"given": given})

    def free_key(self, row_id: int) -> None:
        self._catalogue.execute(f"UPDATE files SET given = json_remove(given, {_KEY}) WHERE id = ?", [row_id])

    def vacate(self, file: Sighting) -> None:
        """Mark the row that has this file's path as missing, and free the path."""
        sql = f"UPDATE files SET {_ABSENT}, path = NULL WHERE path = :path AND folder = :folder"
        self._catalogue.execute(sql, file.columns)

    def depart(self, row_id: int, keeps_path: bool) -> None:
        self._catalogue.execute("DELETE FROM files WHERE id = ? AND content IS NULL", [row_id])
        self._catalogue.execute(
            f"UPDATE files SET {_ABSENT}, path = iif(state <> 'deleted' AND ?, path, NULL) WHERE id = ?",
            [keeps_path, row_id],
        )

    def fail(self, row_id: int, file: Sighting, reason: str, transient: bool) -> None:
        self._catalogue.execute(
            """UPDATE files SET state = 'failed', failure = ?, size = ?, mtime_ns = ?
               WHERE id = ? AND state <> 'deleted' """,
            # With no time recorded, the file looks changed to every later run.
            [reason, file.size, None if transient else file.mtime_ns, row_id],
        )

    def _update(self, row_id: int, assignments: str, columns: dict[str, Any]) -> None:
        """Update a row. If another image has its key, that image keeps the key and the rest is still written."""
        catalogue, sql = self._catalogue, f"UPDATE files SET {assignments} WHERE id = :id"
        try:
            catalogue.execute(sql, columns | {"id": row_id})
        except sqlite3.IntegrityError:
            corrected = catalogue.value("SELECT corrected FROM files WHERE id = ?", [row_id])
            self.keys_in_use.append(key_in(corrected) or key_in(columns["given"]) or "")
            keyless = f"given = json_remove(given, {_KEY}), corrected = json_remove(corrected, {_KEY})"
            catalogue.execute(f"UPDATE files SET {keyless} WHERE id = ?", [row_id])
            given = catalogue.value(f"SELECT json_remove(?, {_KEY})", [columns["given"]])
            catalogue.execute(sql, columns | {"id": row_id, "given": given})


def key_in(description: str) -> str | None:
    key: str | None = json.loads(description).get("external_id")
    return key
