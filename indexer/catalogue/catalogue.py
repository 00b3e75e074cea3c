"""The SQLite catalogue: connections, short transactions, and small values by key."""

import json
import os
import sqlite3
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from indexer.catalogue import lookups
from indexer.catalogue.connection import BUSY_TIMEOUT_S, OwnConnection, connect, is_writable
from indexer.catalogue.migrations import FORMAT_VERSION, lay_out, migrate
from indexer.durable import move_into_place
from indexer.errors import CollectionError, Conflict, Outdated, Unavailable
from indexer.locks import locked
from models.presets.preset import Preset

T = TypeVar("T")

# Counts of changes, which only rise: to frames, to labels, to places, and to any of those (`revision`).
# `text_edits` rises when search by description is turned on or off, or gains vectors. `text_stage_edits` rises
# for the same, but only with the vectors that end a pass.
Counter = Literal[
    "frame_edits", "label_edits", "location_edits", "text_edits", "text_stage_edits", "revision"
]

# How long a writer waits for a migration, which may rewrite a million rows.
MIGRATION_TIMEOUT_S = 600
# A long job writes for TURN_S, then pauses for longer than RETRY_S, so that a waiting process gets the lock.
TURN_S = 0.5
PAUSE_S = 0.03
RETRY_S = 0.01
# Even to read, SQLite makes a file of 32 KB beside the catalogue.
RESERVE_BYTES = 64 << 10
_RESERVE = ".reserve"
# The directory of the model that a collection was made with.
FIRST_MODEL = "model"

_TRANSIENT_FAULTS = {
    sqlite3.SQLITE_BUSY: "Another program has kept the catalogue locked",
    sqlite3.SQLITE_FULL: "The collection's disk is full",
    sqlite3.SQLITE_IOERR: "The collection's disk is full or failing",
}


class Catalogue:
    """A collection's SQLite database. Thread-safe: each thread gets its own connection.

    It stays with the model that it first reads. An `upcoming` one shows the model of an unfinished conversion.
    """

    def __init__(self, file: Path, upcoming: bool = False) -> None:
        self.file, self.is_upcoming = file, upcoming
        self.is_read_only = file.exists() and not is_writable(file)
        self._local = threading.local()
        # SQLite's own waiting polls, and can starve a thread. Within a process writers queue here.
        self._writer = threading.Lock()
        try:
            version = self._version()
        except sqlite3.DatabaseError as error:
            cause = _TRANSIENT_FAULTS.get(
                error.sqlite_errorcode & 0xFF, "It is damaged, or may not be written to"
            )
            raise CollectionError(f"The catalogue {file} cannot be opened. {cause} ({error}).") from error
        if version > FORMAT_VERSION:
            raise CollectionError(
                f"The collection in {file.parent} was written by a newer Lookalike (format {version}; "
                f"this one reads format {FORMAT_VERSION}). Upgrade Lookalike to open it."
            )
        if version < 1:
            raise CollectionError(f"{file} is not a Lookalike catalogue. Restore it from a backup.")
        if version < FORMAT_VERSION:
            self._migrate()

    @staticmethod
    def create(file: Path, preset: Preset) -> None:
        draft = file.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with closing(connect(draft)) as connection:
            connection.execute("BEGIN")
            lay_out(connection)
            state = {"preset": asdict(preset), "identity": uuid.uuid4().hex}
            connection.executemany(
                "INSERT INTO state VALUES (?, ?)", [(k, json.dumps(v)) for k, v in state.items()]
            )
            connection.execute("COMMIT")
            connection.execute("PRAGMA journal_mode = WAL")
        move_into_place(draft, file)

    @property
    def preset(self) -> Preset:
        return self._model[0]

    @property
    def model_name(self) -> str:
        """The name of the model's directory, unique within the collection."""
        return self._model[1]

    @property
    def is_superseded(self) -> bool:
        """Whether a conversion has replaced the model since."""
        return (self.get(self.of_model("model")) or FIRST_MODEL) != self.model_name

    def require_current(self) -> None:
        if self.is_superseded:
            raise Outdated("The collection has just been converted to other features. Try again.")

    def of_model(self, name: str) -> str:
        """The name of a per-model table or key, such as `encodings`, for this catalogue's model."""
        return f"next_{name}" if self.is_upcoming else name

    def keep_reserve(self) -> None:
        """Write a spare file, which is deleted to make room if the catalogue is opened on a full disk."""
        reserve = self.file.with_name(_RESERVE)
        with suppress(OSError):
            if not reserve.exists() or reserve.stat().st_size < RESERVE_BYTES:
                reserve.write_bytes(os.urandom(RESERVE_BYTES))  # zeros would be compressed away

    def execute(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def value(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, parameters).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def writing(self, timeout_s: float = BUSY_TIMEOUT_S) -> Iterator[None]:
        """One transaction, which is on disk when the block ends."""
        try:
            with self._writer, self._write_lock(timeout_s), self._connection:
                self.execute("BEGIN IMMEDIATE")
                yield
                self.fill_lookups()
        except sqlite3.OperationalError as error:
            if cause := _TRANSIENT_FAULTS.get(error.sqlite_errorcode & 0xFF):
                raise Unavailable(f"{cause} ({error}). What was stored before is safe.") from error
            raise

    def require_writable(self) -> None:
        if self.is_read_only:
            raise Conflict(f"The collection in {self.file.parent} is read-only.")

    def fill_lookups(self) -> None:
        """Bring the look-up tables up to date, within a transaction. Every commit does so."""
        lookups.catch_up(self._connection)

    def write_each(self, items: Iterable[T], write: Callable[[T], object]) -> None:
        """Write the items in short transactions, with pauses for other writers. No item is split over two."""
        waiting = deque(items)
        while waiting:
            with self.writing():
                ends_at = time.monotonic() + TURN_S
                write(waiting.popleft())
                while waiting and time.monotonic() < ends_at:
                    write(waiting.popleft())
            if waiting:
                time.sleep(PAUSE_S)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Queries within the block see the catalogue as of one moment."""
        with self._connection:
            self.execute("BEGIN")
            yield

    def revision(self) -> int:
        """A number that rises with every change to an image."""
        return int(self.value("SELECT max(revision) FROM changes") or 0)

    def counters(self) -> dict[Counter, int]:
        edits = self.execute("SELECT key, value FROM state WHERE key GLOB '*_edits'")
        return {
            "revision": self.revision(),
            "text_edits": 0,
            "text_stage_edits": 0,
            **{key: int(value) for key, value in edits},
        }

    def get(self, key: str) -> Any:
        return json.loads(self.value("SELECT value FROM state WHERE key = ?", [key]) or "null")

    def put(self, key: str, value: Any) -> None:
        self.execute("REPLACE INTO state VALUES (?, ?)", [key, json.dumps(value)])

    def count_edit(self, *counters: Counter) -> None:
        for counter in counters:
            self.put(counter, (self.get(counter) or 0) + 1)

    @cached_property
    def _model(self) -> tuple[Preset, str]:
        """The preset and the model's name, read in one statement so that a conversion cannot end between them."""
        keys = [self.of_model("preset"), self.of_model("model")]
        found = dict(self.execute("SELECT key, value FROM state WHERE key IN (?, ?)", keys))
        preset, name = (json.loads(found.get(key, "null")) for key in keys)
        return Preset(**preset), name or FIRST_MODEL

    def _migrate(self) -> None:
        """Migrate in one transaction, so that a kill leaves the old format whole. Other processes wait."""
        if self.is_read_only:
            raise CollectionError(
                f"The collection in {self.file.parent} has an older format, and cannot be brought up to date where "
                "it is read-only. `lookalike restore` makes a copy that can."
            )
        with self.writing(MIGRATION_TIMEOUT_S):
            migrate(self._connection, self.file.parent)

    def _write_lock(self, timeout_s: float) -> AbstractContextManager[None]:
        """The writers' lock, which unlike SQLite's own also covers the checkpoint after a commit.

        Before 3.51.3, SQLite can lose pages if one connection writes or checkpoints while another does.
        """
        self.require_writable()
        refusal = f"{_TRANSIENT_FAULTS[sqlite3.SQLITE_BUSY]}. What was stored before is safe."
        return locked(self.file.with_name(".write.lock"), timeout_s, refusal, RETRY_S)

    def _version(self) -> int:
        try:
            return int(self.value("PRAGMA user_version"))
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise
        with suppress(OSError):
            self.file.with_name(_RESERVE).unlink()
        return int(self.value("PRAGMA user_version"))

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = OwnConnection(self.file, self.is_read_only)
        found: sqlite3.Connection = self._local.connection.sqlite
        return found
