"""Opening SQLite as the catalogue needs it."""

import math
import os
import sqlite3
import weakref
from pathlib import Path
from urllib.parse import quote

# How long a writer waits for another. Transactions last a second or two at most.
BUSY_TIMEOUT_S = 30


class OwnConnection:
    """A thread's. It is closed with its thread or at exit, as the last to close folds the log into the catalogue."""

    def __init__(self, file: Path, read_only: bool) -> None:
        self.sqlite = connect(file, read_only)
        weakref.finalize(self, self.sqlite.close)


def is_writable(file: Path) -> bool:
    return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)


def connect(file: Path, read_only: bool = False) -> sqlite3.Connection:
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
    """Even to read, SQLite would make the log's files. Where it cannot and there are none, nobody is writing."""
    # Slashes are quoted too: SQLite refuses a host, as `as_uri` would make of a Windows network path.
    uri = f"file:{quote(os.fsencode(file.absolute()), safe='')}"
    if not read_only:
        return uri
    is_still = not is_writable(file) and not file.with_name(f"{file.name}-wal").exists()
    return f"{uri}?immutable=1" if is_still else f"{uri}?mode=ro"


def _radians_between(*degrees: float | None) -> float | None:
    """Haversine, for filters: not every build of SQLite has trigonometry."""
    if None in degrees:
        return None
    lat_a, lon_a, lat_b, lon_b = (math.radians(value or 0) for value in degrees)
    across = math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    return 2 * math.asin(min(1, math.sqrt(math.sin((lat_b - lat_a) / 2) ** 2 + across)))
