"""Writing a plan, and then each encoded file, into the catalogue."""

import json
import os
import sqlite3
from collections.abc import Sequence

from indexer import contents
from indexer.catalogue import Catalogue
from indexer.encoding import Content
from indexer.folders import known_folders, remember
from indexer.jobs import Failure
from indexer.plan import Arrival, Known, Plan

_KEY = "'$.external_id'"


class Ledger:
    """Each method is one transaction, so a run that is killed resumes from the last."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._folders = {path: folder.id for path, folder in known_folders(catalogue).items()}
        self.keys_in_use: list[str] = []
        """External ids that a manifest gives, but another image has."""

    def apply(self, plan: Plan) -> list[Arrival]:
        """Everything that needs no encoding. Returns the arrivals that do."""
        catalogue = self._catalogue
        known = [(arrival.row, arrival) for arrival in plan.arrivals if arrival.row]
        with catalogue.writing():
            self._folders |= {it.folder: remember(catalogue, it.folder, it.options) for it in plan.sources}
            taken = {(arrival.source.folder, arrival.entry.path) for arrival in plan.arrivals}
            for row in plan.departures:
                self._depart(row, keeps_path=(row.folder, row.path) not in taken)

            # Paths and keys are unique, and files may have swapped them: free them all before any is taken.
            described = plan.redescribed + [(row, it.given) for row, it in known if it.given != row.given]
            for row, _ in described:
                catalogue.execute(
                    f"UPDATE files SET given = json_remove(given, {_KEY}) WHERE id = ?", [row.id]
                )
            moves = [(row, arrival) for row, arrival in known if arrival.moved]
            for row, _ in moves:
                catalogue.execute("UPDATE files SET path = NULL WHERE id = ?", [row.id])
            for row, arrival in moves:
                catalogue.execute(
                    "UPDATE files SET folder = ?, path = ? WHERE id = ?", [*self._place(arrival), row.id]
                )
            for row, given in described:
                self._describe(row.id, given)

            unencoded = [arrival for arrival in plan.arrivals if not self._attach_if_known(arrival)]
            contents.release(
                catalogue, [row.content for row in plan.departures] + [row.content for row, _ in known]
            )
            self._forget_moved_folders()
        return unencoded

    def record(self, outcomes: Sequence[tuple[Arrival, Content | Failure]]) -> None:
        with self._catalogue.writing():
            replaced = []
            for arrival, outcome in outcomes:
                if isinstance(outcome, Content):
                    contents.store(self._catalogue, outcome)
                    self._attach(arrival, outcome.hash)
                    replaced.append(outcome.hash)  # it has no present file if that was deleted meanwhile
                else:
                    self._fail(arrival, outcome)
                if arrival.row and arrival.row.content:
                    replaced.append(arrival.row.content)
            contents.release(self._catalogue, replaced)

    def _depart(self, row: Known, keeps_path: bool) -> None:
        self._catalogue.execute("DELETE FROM files WHERE id = ? AND content IS NULL", [row.id])
        self._catalogue.execute(
            """UPDATE files SET state = iif(state = 'deleted', state, 'missing'), failure = NULL,
                                path = iif(state != 'deleted' AND ?, path, NULL) WHERE id = ?""",
            [keeps_path, row.id],
        )

    def _attach_if_known(self, arrival: Arrival) -> bool:
        deleted = arrival.row is not None and arrival.row.state == "deleted"
        if arrival.hash and (deleted or contents.has(self._catalogue, arrival.hash)):
            self._attach(arrival, arrival.hash)
            return True
        return deleted

    def _attach(self, arrival: Arrival, content: str) -> None:
        catalogue, row_id = self._catalogue, self._row_id(arrival)
        update = """UPDATE files SET size = ?, mtime_ns = ?, content = ?, failure = NULL,
                        state = iif(state = 'deleted', state, 'present'),
                        (gps_lat, gps_lon) = (SELECT lat, lon FROM contents WHERE hash = ?) WHERE id = ?"""
        values = [arrival.entry.size, arrival.entry.mtime_ns, content, content, row_id]
        try:
            catalogue.execute(update, values)
        except sqlite3.IntegrityError:
            self.keys_in_use.append(catalogue.value("SELECT external_id FROM files WHERE id = ?", [row_id]))
            keyless = f"given = json_remove(given, {_KEY}), corrected = json_remove(corrected, {_KEY})"
            catalogue.execute(f"UPDATE files SET {keyless} WHERE id = ?", [row_id])
            catalogue.execute(update, values)

    def _fail(self, arrival: Arrival, failure: Failure) -> None:
        if failure.passing and arrival.row and arrival.row.state != "failed":
            return  # a drive's fault takes nothing away
        self._catalogue.execute(
            """UPDATE files SET state = 'failed', failure = ?, size = ?, mtime_ns = ?
               WHERE id = ? AND state <> 'deleted' """,
            # With no time recorded, the file looks changed to every later run.
            [
                failure.reason,
                arrival.entry.size,
                None if failure.passing else arrival.entry.mtime_ns,
                self._row_id(arrival),
            ],
        )

    def _row_id(self, arrival: Arrival) -> int | None:
        if arrival.row:
            return arrival.row.id
        insert = "INSERT INTO files (folder, path, given, state) VALUES (?, ?, ?, 'failed')"
        return self._catalogue.execute(insert, [*self._place(arrival), arrival.given]).lastrowid

    def _describe(self, row_id: int, given: str) -> None:
        """If the key that a manifest gives is another image's, all else that it says still holds."""
        try:
            self._catalogue.execute("UPDATE files SET given = ? WHERE id = ?", [given, row_id])
        except sqlite3.IntegrityError:
            self.keys_in_use.append(json.loads(given)["external_id"])
            self._catalogue.execute(
                f"UPDATE files SET given = json_remove(?, {_KEY}) WHERE id = ?", [given, row_id]
            )

    def _place(self, arrival: Arrival) -> tuple[int, bytes]:
        return self._folders[arrival.source.folder], os.fsencode(arrival.entry.path)

    def _forget_moved_folders(self) -> None:
        """A folder whose files have all turned up elsewhere, and that is itself gone, was renamed."""
        for path, folder_id in self._folders.items():
            if not path.exists():
                self._catalogue.execute(
                    "DELETE FROM folders WHERE id = ? AND NOT EXISTS (SELECT 1 FROM files WHERE folder = folders.id)",
                    [folder_id],
                )
