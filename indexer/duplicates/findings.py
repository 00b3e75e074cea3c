"""What the search for copies has found so far: a directory of its own, which may be deleted at any time."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from indexer.duplicates.key_file import KeyFile
from indexer.errors import Unavailable
from indexer.store.catalogue import BUSY_TIMEOUT_S

FINDINGS = "duplicates"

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
        self._directory, self._connection = directory, connection

    def reached(self) -> tuple[int, str]:
        """The last frame that was checked, and its content."""
        return self._connection.execute("SELECT frame, content FROM reached").fetchone() or (0, "")

    def keys(self, afresh: bool) -> KeyFile:
        """Of the frames that have been checked."""
        saved = None if afresh else self._connection.execute("SELECT key_files FROM reached").fetchone()
        try:
            return KeyFile(self._directory, json.loads(saved[0]) if saved else [])
        except (ValueError, EOFError) as error:
            raise OSError("a file of keys is malformed") from error

    def commit(self, frame_id: int, content: str, keys: KeyFile) -> None:
        names = keys.save()
        self._connection.execute(
            "REPLACE INTO reached (rowid, frame, content, key_files) VALUES (1, ?, ?, ?)",
            [frame_id, content, json.dumps(names)],
        )
        self._connection.commit()
        for file in self._directory.glob("*.npy"):
            if file.name not in names:
                with suppress(PermissionError):  # Windows, while it is mapped: the next commit tries again
                    file.unlink()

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
    directory = root / FINDINGS
    try:
        directory.mkdir(exist_ok=True)
        with closing(sqlite3.connect(directory / "findings.sqlite", timeout=BUSY_TIMEOUT_S)) as connection:
            connection.executescript(_SCHEMA)
            yield CopySearch(directory, connection)
    except (sqlite3.DatabaseError, OSError) as error:
        cause = getattr(error, "strerror", None) or error  # without a path: any searcher may read this
        raise Unavailable(
            f"The search for copies failed: {cause}. If the collection's `{FINDINGS}` directory is damaged, "
            "delete it: it is made again."
        ) from error
