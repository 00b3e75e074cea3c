"""What the search for copies has found so far: a directory of its own, which may be deleted at any time."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from indexer.errors import Unavailable
from indexer.store.connection import BUSY_TIMEOUT_S

DIRECTORY = "duplicates"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS links (better TEXT, lesser TEXT, share REAL, PRIMARY KEY (better, lesser)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_lesser ON links (lesser);
CREATE TABLE IF NOT EXISTS reached (frame INTEGER, content TEXT, key_files TEXT);
"""


@dataclass(frozen=True)
class Link:
    """The `lesser` content is a copy of the `better`, and shows this `share` of it. Both are hashes."""

    better: str
    lesser: str
    share: float


class CopySearch:
    """It may name frames and contents that have since been deleted."""

    def __init__(self, directory: Path, connection: sqlite3.Connection) -> None:
        self.directory, self._connection = directory, connection

    def reached(self) -> tuple[int, str]:
        """The last frame that was checked, and its content."""
        return self._connection.execute("SELECT frame, content FROM reached").fetchone() or (0, "")

    def key_files(self) -> list[str]:
        """The names of the files that hold the keys of those frames."""
        saved = self._connection.execute("SELECT key_files FROM reached").fetchone()
        return json.loads(saved[0]) if saved else []

    def commit(self, frame_id: int, content: str, key_files: list[str]) -> None:
        self._connection.execute(
            "REPLACE INTO reached (rowid, frame, content, key_files) VALUES (1, ?, ?, ?)",
            [frame_id, content, json.dumps(key_files)],
        )
        self._connection.commit()

    def add(self, link: Link) -> None:
        self._connection.execute("REPLACE INTO links VALUES (?, ?, ?)", astuple(link))

    def links(self) -> list[Link]:
        return [Link(*row) for row in self._connection.execute("SELECT * FROM links")]

    def linked_to(self, content: str, limit: int) -> list[str]:
        """Its betters first."""
        rows = self._connection.execute(
            """SELECT better FROM links WHERE lesser = :it
               UNION ALL SELECT lesser FROM links WHERE better = :it LIMIT :limit""",
            {"it": content, "limit": limit},
        )
        return [row[0] for row in rows]


@contextmanager
def open_copy_search(root: Path) -> Iterator[CopySearch]:
    directory = root / DIRECTORY
    try:
        directory.mkdir(exist_ok=True)
        with closing(sqlite3.connect(directory / "findings.sqlite", timeout=BUSY_TIMEOUT_S)) as connection:
            connection.executescript(_SCHEMA)
            yield CopySearch(directory, connection)
    except (sqlite3.DatabaseError, OSError) as error:
        cause = getattr(error, "strerror", None) or error  # without a path: any searcher may read this
        raise Unavailable(
            f"The search for copies failed: {cause}. If the collection's `{DIRECTORY}` directory is damaged, "
            "delete it: it is made again."
        ) from error
