"""Writing a plan, and then each encoded file, into the catalogue."""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from indexer.encoding.encoder import Content
from indexer.encoding.jobs import Failure
from indexer.store import contents
from indexer.store.catalogue import Catalogue
from indexer.store.folders import known_folders, retire
from indexer.sync.identity import Arrival, Known
from indexer.sync.plan import Plan

_KEY = "'$.external_id'"
# An image may be deleted over HTTP at any moment of a run. It stays so, and nothing is said of it again.
_GIVEN = "given = iif(state = 'deleted', given, :given)"
_PLACED = f"folder = :folder, path = :path, {_GIVEN}"
_ATTACHED = """size = :size, mtime_ns = :mtime_ns, content = :content, failure = NULL,
    state = iif(state = 'deleted', state, 'present'),
    (gps_lat, gps_lon) = (SELECT lat, lon FROM contents WHERE hash = :content AND state <> 'deleted')"""
_ABSENT = "state = iif(state = 'deleted', state, 'missing'), failure = NULL"


class Ledger:
    """It writes in short transactions. Killed between any two, it leaves what the next plan can finish."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._folders = {path: folder.id for path, folder in known_folders(catalogue).items()}
        self.keys_in_use: list[str] = []
        """External ids that a manifest gives, but another image has."""

    def apply(self, plan: Plan) -> list[Arrival]:
        """Everything that needs no encoding. Returns the arrivals that do."""
        catalogue = self._catalogue
        taken = {arrival.place for arrival in plan.arrivals}
        catalogue.write_each(
            plan.departures, lambda row: self._depart(row, keeps_path=row.place not in taken)
        )

        # Keys are unique, and files may have swapped them: free those that change before any is taken.
        described = plan.redescribed + [(it.row, it.given) for it in plan.arrivals if it.row]
        catalogue.write_each((row for row, given in described if _loses_key(row, given)), self._free_key)
        catalogue.write_each(
            plan.redescribed, lambda pair: self._update(pair[0].id, _GIVEN, {"given": pair[1]})
        )

        unencoded: list[Arrival] = []
        catalogue.write_each(_in_moving_order(plan.arrivals), lambda it: self._settle(it, unencoded))
        for old, new in {it.row.folder: it.source.folder for it in plan.arrivals if it.row}.items():
            if old != new and not old.exists():
                retire(catalogue, self._folders[old], self._folders[new])
        return unencoded

    def record(self, outcomes: Sequence[tuple[Arrival, Content | Failure]]) -> None:
        self._catalogue.write_each(outcomes, lambda pair: self._record(*pair))

    def _record(self, arrival: Arrival, outcome: Content | Failure) -> None:
        if isinstance(outcome, Failure):
            self._fail(arrival, outcome)
            return
        contents.store(self._catalogue, outcome)
        self._update(self._row_id(arrival), _ATTACHED, self._columns(arrival, outcome.hash))
        if arrival.row:  # it may have been deleted meanwhile
            contents.release(self._catalogue, [outcome.hash])

    def _free_key(self, row: Known) -> None:
        self._catalogue.execute(f"UPDATE files SET given = json_remove(given, {_KEY}) WHERE id = ?", [row.id])

    def _depart(self, row: Known, keeps_path: bool) -> None:
        self._catalogue.execute("DELETE FROM files WHERE id = ? AND content IS NULL", [row.id])
        self._catalogue.execute(
            f"UPDATE files SET {_ABSENT}, path = iif(state <> 'deleted' AND ?, path, NULL) WHERE id = ?",
            [keeps_path, row.id],
        )

    def _settle(self, arrival: Arrival, unencoded: list[Arrival]) -> None:
        """Put it in its place, and give it its content if that is known, or else add it to `unencoded`."""
        catalogue, row = self._catalogue, arrival.row
        deleted = arrival.change == "deleted"
        known = arrival.hash is not None and (deleted or contents.has(catalogue, arrival.hash))
        columns = self._columns(arrival, arrival.hash)
        if row and row.place != arrival.place:
            # The file that was here has moved too. It is missing until its own turn, which comes next.
            catalogue.execute(
                f"UPDATE files SET {_ABSENT}, path = NULL WHERE path = :path AND folder = :folder", columns
            )
        if known:
            self._update(self._row_id(arrival), f"{_PLACED}, {_ATTACHED}", columns)
        elif row:
            self._update(row.id, _PLACED, columns)
        if not (known or deleted):
            unencoded.append(arrival)

    def _fail(self, arrival: Arrival, failure: Failure) -> None:
        if failure.transient and arrival.row and arrival.row.state != "failed":
            return  # a drive's fault takes nothing away
        self._catalogue.execute(
            """UPDATE files SET state = 'failed', failure = ?, size = ?, mtime_ns = ?
               WHERE id = ? AND state <> 'deleted' """,
            # With no time recorded, the file looks changed to every later run.
            [
                failure.reason,
                arrival.entry.size,
                None if failure.transient else arrival.entry.mtime_ns,
                self._row_id(arrival),
            ],
        )

    def _update(self, row_id: int | None, assignments: str, columns: dict[str, Any]) -> None:
        """If the file's key is another image's, that image keeps it, and all else still holds."""
        catalogue, sql = self._catalogue, f"UPDATE files SET {assignments} WHERE id = :id"
        try:
            catalogue.execute(sql, columns | {"id": row_id})
        except sqlite3.IntegrityError:
            corrected = catalogue.value("SELECT corrected FROM files WHERE id = ?", [row_id])
            self.keys_in_use.append(_key(corrected) or _key(columns["given"]) or "")
            keyless = f"given = json_remove(given, {_KEY}), corrected = json_remove(corrected, {_KEY})"
            catalogue.execute(f"UPDATE files SET {keyless} WHERE id = ?", [row_id])
            given = catalogue.value(f"SELECT json_remove(?, {_KEY})", [columns["given"]])
            catalogue.execute(sql, columns | {"id": row_id, "given": given})

    def _row_id(self, arrival: Arrival) -> int | None:
        if arrival.row:
            return arrival.row.id
        insert = "INSERT INTO files (folder, path, given, state) VALUES (:folder, :path, :given, 'failed')"
        return self._catalogue.execute(insert, self._columns(arrival, None)).lastrowid

    def _columns(self, arrival: Arrival, content: str | None) -> dict[str, Any]:
        return {
            "folder": self._folders[arrival.source.folder],
            "path": os.fsencode(arrival.entry.path),
            "given": arrival.given,
            "size": arrival.entry.size,
            "mtime_ns": arrival.entry.mtime_ns,
            "content": content,
        }


def _in_moving_order(arrivals: list[Arrival]) -> Iterable[Arrival]:
    """Each known file is followed by the one whose place it takes. New files come when all have moved."""
    came_from = {it.row.place: it for it in arrivals if it.row and it.row.path}
    for place in list(came_from):
        while arrival := came_from.pop(place, None):
            yield arrival
            place = arrival.place
    yield from (it for it in arrivals if not (it.row and it.row.path))


def _loses_key(row: Known, given: str) -> bool:
    return given != row.given and _key(row.given) not in (None, _key(given))


def _key(description: str) -> str | None:
    key: str | None = json.loads(description).get("external_id")
    return key
