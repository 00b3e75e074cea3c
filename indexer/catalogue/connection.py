"""Opening SQLite as the catalogue needs it."""

import math
import os
import sqlite3
import weakref
from pathlib import Path
from urllib.parse import quote

from indexer.errors import CollectionError

# How long a writer waits for another. Transactions last a second or two at most.
BUSY_TIMEOUT_S = 30
# The first with RETURNING and DROP COLUMN.
OLDEST_SQLITE = (3, 35)


class OwnConnection:
    """One thread's connection. It is closed with its thread or at exit, since the last close checkpoints the log."""

    def __init__(self, file: Path, read_only: bool) -> None:
        self.sqlite = connect(file, read_only)
        weakref.finalize(self, self.sqlite.close)


def is_writable(file: Path) -> bool:
    return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)


def connect(file: Path, read_only: bool = False) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise CollectionError(
            f"Lookalike needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Install it with a newer Python, such as one from `uv python install`."
        )
    connection = sqlite3.connect(
        address(file, read_only),
        timeout=BUSY_TIMEOUT_S,
        isolation_level=None,
        check_same_thread=False,
        uri=True,
    )
    connection.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
        "PRAGMA journal_size_limit = 67108864;"
        "PRAGMA fullfsync = ON;"  # or macOS would leave a commit in the drive's own cache
    )
    connection.create_function("radians_between", 4, _radians_between, deterministic=True)
    return connection


def address(file: Path, read_only: bool) -> str:
    """The catalogue's URI. On a read-only disk with no log it is `immutable`, or SQLite would try to make one."""
    # Slashes are quoted too: SQLite refuses a host, as `as_uri` would make of a Windows network path.
    uri = f"file:{quote(os.fsencode(file.absolute()), safe='')}"
    if not read_only:
        return uri
    is_immutable = not is_writable(file) and not file.with_name(f"{file.name}-wal").exists()
    return f"{uri}?immutable=1" if is_immutable else f"{uri}?mode=ro"


def _radians_between(*degrees: float | None) -> float | None:
    """Haversine, for filters: not every build of SQLite has trigonometry."""
    if None in degrees:
        return None
    lat_a, lon_a, lat_b, lon_b = (math.radians(value or 0) for value in degrees)
    across = math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    return 2 * math.asin(min(1, math.sqrt(math.sin((lat_b - lat_a) / 2) ** 2 + across)))
