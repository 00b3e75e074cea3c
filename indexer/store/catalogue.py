"""The SQLite catalogue: connections, short transactions, and small values by key."""

import json
import math
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from indexer.encoding.presets import Preset
from indexer.errors import CollectionError, Unavailable
from indexer.store import lookups
from indexer.store.migrations import FORMAT_VERSION, lay_out, migrate

T = TypeVar("T")

# Each only rises. Frames come and go, labels and places change, and a revision is any of those.
Counter = Literal["frame_edits", "label_edits", "location_edits", "revision"]

# How long a writer waits for another. Transactions last a second or two at most.
BUSY_TIMEOUT_S = 30
# But for a migration, which may rewrite a million rows.
MIGRATION_TIMEOUT_S = 600
# A long job writes for so long, then stands aside for longer than the 0.1 s between another process's tries.
TURN_S = 0.5
PAUSE_S = 0.11
# Even to read, SQLite makes a file of 32 KB beside the catalogue.
RESERVE_BYTES = 64 << 10
_RESERVE = ".reserve"

_TRANSIENT_FAULTS = {
    sqlite3.SQLITE_BUSY: "Another program has kept the catalogue locked",
    sqlite3.SQLITE_FULL: "The collection's disk is full",
    sqlite3.SQLITE_IOERR: "The collection's disk is full or failing",
}


class Catalogue:
    """Threads may share one: each gets a connection of its own."""

    def __init__(self, file: Path) -> None:
        self.file = file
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
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            lay_out(connection)
            connection.execute("INSERT INTO state VALUES ('preset', ?)", [json.dumps(asdict(preset))])
            connection.execute("COMMIT")
            connection.execute("PRAGMA journal_mode = WAL")
        draft.replace(file)

    @cached_property
    def preset(self) -> Preset:
        return Preset(**self.get("preset"))

    def keep_reserve(self) -> None:
        """Set aside the room that opening needs, for the day that the disk is full."""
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
    def writing(self) -> Iterator[None]:
        """One transaction, which is on disk when the block ends."""
        try:
            with self._writer, self._connection:
                self.execute("BEGIN IMMEDIATE")
                yield
                self.fill_lookups()
        except sqlite3.OperationalError as error:
            if cause := _TRANSIENT_FAULTS.get(error.sqlite_errorcode & 0xFF):
                raise Unavailable(f"{cause} ({error}). What was stored before is safe.") from error
            raise

    def fill_lookups(self) -> None:
        """Within a transaction. Each one ends with this."""
        lookups.catch_up(self._connection)

    def write_each(self, items: Iterable[T], write: Callable[[T], object]) -> None:
        """In short transactions that let other writers in between. No item's writes are split over two."""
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
        """It rises with every change to an image."""
        return int(self.value("SELECT max(revision) FROM changes") or 0)

    def counters(self) -> dict[Counter, int]:
        edits = self.execute("SELECT key, value FROM state WHERE key GLOB '*_edits'")
        return {"revision": self.revision(), **{key: int(value) for key, value in edits}}

    def get(self, key: str) -> Any:
        return json.loads(self.value("SELECT value FROM state WHERE key = ?", [key]) or "null")

    def put(self, key: str, value: Any) -> None:
        self.execute("REPLACE INTO state VALUES (?, ?)", [key, json.dumps(value)])

    def _migrate(self) -> None:
        """In one transaction, so that a kill leaves the old format whole. A second process waits for the first."""
        self.execute(f"PRAGMA busy_timeout = {MIGRATION_TIMEOUT_S * 1000}")
        with self.writing():
            migrate(self._connection, self.file.parent)
        self.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")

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
            connection = sqlite3.connect(self.file, timeout=BUSY_TIMEOUT_S, isolation_level=None)
            connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                "PRAGMA journal_size_limit = 67108864;"
            )
            connection.create_function("radians_between", 4, _radians_between, deterministic=True)
            self._local.connection = connection
        found: sqlite3.Connection = self._local.connection
        return found


def _radians_between(*degrees: float | None) -> float | None:
    """Haversine, for filters: not every build of SQLite has trigonometry."""
    if None in degrees:
        return None
    lat_a, lon_a, lat_b, lon_b = (math.radians(value or 0) for value in degrees)
    across = math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    return 2 * math.asin(min(1, math.sqrt(math.sin((lat_b - lat_a) / 2) ** 2 + across)))
