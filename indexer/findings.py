"""What the search for copies has found so far: a SQLite file of its own, which may be deleted at any time."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from indexer.catalogue import PATIENCE_S
from indexer.errors import Unavailable

FINDINGS = "duplicates.sqlite"
# Only so many of the newest frames under a key are read, so that a common key costs no more than a rare one.
FRAMES_A_KEY = 16

# Keys land all over the file, so small pages mean less to write.
_SCHEMA = """
PRAGMA page_size = 1024; PRAGMA cache_size = -65536;
CREATE TABLE IF NOT EXISTS keys (key INTEGER, frame INTEGER, PRIMARY KEY (key, frame)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS links (better TEXT, lesser TEXT, share REAL, PRIMARY KEY (better, lesser)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_lesser ON links (lesser);
CREATE TABLE IF NOT EXISTS reached (frame INTEGER, content TEXT);
"""


@dataclass(frozen=True)
class Link:
    """The `lesser` content is a copy of the `better`, and shows this `share` of it. Both are hashes."""

    better: str
    lesser: str
    share: float


class Findings:
    """It may name frames and contents that have since been deleted."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def reached(self) -> tuple[int, str]:
        """The last frame that was checked, and its content."""
        return self._connection.execute("SELECT frame, content FROM reached").fetchone() or (0, "")

    def commit(self, frame: int, content: str) -> None:
        self._connection.execute(
            "REPLACE INTO reached (rowid, frame, content) VALUES (1, ?, ?)", [frame, content]
        )
        self._connection.commit()

    def file_under(self, keys: Iterable[int], frame: int) -> None:
        self._connection.executemany(
            "INSERT OR IGNORE INTO keys VALUES (?, ?)", [(key, frame) for key in keys]
        )

    def filed_under(self, keys: Sequence[int]) -> list[list[int]]:
        """For each key, its newest frames."""
        rows = self._connection.execute(
            """SELECT (SELECT json_group_array(frame) FROM (
                   SELECT frame FROM keys WHERE key = sought.value ORDER BY frame DESC LIMIT ?
               )) FROM json_each(?) AS sought""",
            [FRAMES_A_KEY, json.dumps(keys)],
        )
        found: list[list[int]] = json.loads(f"[{','.join(row[0] for row in rows)}]")
        return found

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
def open_findings(root: Path) -> Iterator[Findings]:
    file = root / FINDINGS
    try:
        with closing(sqlite3.connect(file, timeout=PATIENCE_S)) as connection:
            connection.executescript(_SCHEMA)
            yield Findings(connection)
    except sqlite3.DatabaseError as error:
        raise Unavailable(
            f"The search for copies failed: {error}. If {FINDINGS} is damaged, delete it: it is made again."
        ) from error
