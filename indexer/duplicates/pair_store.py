"""What the search for copies has found so far: a directory of its own, which may be deleted at any time."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from functools import cache
from pathlib import Path

from indexer.catalogue.connection import BUSY_TIMEOUT_S
from indexer.errors import Unavailable
from indexer.locks import locked
from models.duplicates.likeness import Likeness

DIRECTORY = "duplicates"
LOCK = ".duplicates.lock"
# The name changes with the keys or the comparison, and findings under another name are discarded.
FINDINGS = "findings-3.sqlite"

# A pair has no `likeness` until its originals have been compared, and JSON's null if they differ.
_SCHEMA = """
PRAGMA fullfsync = ON;
CREATE TABLE IF NOT EXISTS pairs (first TEXT, second TEXT, likeness TEXT, UNIQUE (first, second));
CREATE INDEX IF NOT EXISTS pairs_by_second ON pairs (second);
CREATE INDEX IF NOT EXISTS pairs_unsettled ON pairs (likeness) WHERE likeness IS NULL;
CREATE TABLE IF NOT EXISTS videos (content TEXT PRIMARY KEY, last_sample_s REAL, features BLOB);
CREATE INDEX IF NOT EXISTS videos_by_length ON videos (last_sample_s);
CREATE TABLE IF NOT EXISTS reached (frame INTEGER, content TEXT, key_files TEXT);
"""
_PARTNERS = """(SELECT second AS other, likeness FROM pairs WHERE first = :it
                UNION ALL SELECT first, likeness FROM pairs WHERE second = :it)"""

Links = dict[str, dict[str, Likeness]]
"""By content, its copies, each with how the two differ. The outer content is the first of the two."""


class CopySearch:
    """The findings so far. They may name frames and contents that have since been deleted."""

    def __init__(self, directory: Path, connection: sqlite3.Connection) -> None:
        self.directory, self._connection = directory, connection

    def reached(self) -> tuple[int, str]:
        """The last frame that was checked, and its content."""
        return self._connection.execute("SELECT frame, content FROM reached").fetchone() or (0, "")

    def key_files(self) -> list[str]:
        """The names of the files that hold the keys of those frames."""
        saved = self._connection.execute("SELECT key_files FROM reached").fetchone()
        return json.loads(saved[0]) if saved else []

    def reach(self, frame_id: int, content: str, key_files: list[str]) -> None:
        self._connection.execute(
            "REPLACE INTO reached (rowid, frame, content, key_files) VALUES (1, ?, ?, ?)",
            [frame_id, content, json.dumps(key_files)],
        )

    def commit(self) -> None:
        self._connection.commit()

    def add_pair(self, a: str, b: str) -> None:
        self._connection.execute("INSERT OR IGNORE INTO pairs VALUES (?, ?, NULL)", sorted([a, b]))

    def next_unsettled(self, after: int) -> tuple[int, str, str] | None:
        """A pair's number and contents, in the order that they were added."""
        sql = "SELECT rowid, first, second FROM pairs WHERE likeness IS NULL AND rowid > ? ORDER BY rowid LIMIT 1"
        found: tuple[int, str, str] | None = self._connection.execute(sql, [after]).fetchone()
        return found

    def count_unsettled(self) -> int:
        return int(
            self._connection.execute("SELECT count(*) FROM pairs WHERE likeness IS NULL").fetchone()[0]
        )

    def settle(self, number: int, likeness: Likeness | None) -> None:
        verdict = json.dumps(likeness and astuple(likeness))
        self._connection.execute("UPDATE pairs SET likeness = ? WHERE rowid = ?", [verdict, number])

    def add_video(self, content: str, last_sample_s: float, features: bytes) -> None:
        self._connection.execute("REPLACE INTO videos VALUES (?, ?, ?)", [content, last_sample_s, features])

    def videos_near(self, last_sample_s: float, within_s: float) -> dict[str, bytes]:
        """By content, the features of the videos that are about as long."""
        sql = "SELECT content, features FROM videos WHERE last_sample_s BETWEEN ? AND ?"
        return dict(self._connection.execute(sql, [last_sample_s - within_s, last_sample_s + within_s]))

    def forget_videos(self) -> None:
        self._connection.execute("DELETE FROM videos")

    def links(self) -> Links:
        links: Links = {}
        for first, second, verdict in self._connection.execute(
            "SELECT * FROM pairs WHERE likeness <> 'null'"
        ):
            likeness = Likeness(*json.loads(verdict))
            links.setdefault(first, {})[second] = likeness
            links.setdefault(second, {})[first] = likeness.swapped()
        return links

    def changes_of(self, content: str) -> dict[str, str | None]:
        """The contents that it has been compared with, each with the change between them, or None if no copy."""
        sql = f"SELECT other, json_extract(likeness, '$[0]') FROM {_PARTNERS} WHERE likeness IS NOT NULL"
        return dict(self._connection.execute(sql, {"it": content}))

    def count_pairs(self, content: str) -> int:
        return int(
            self._connection.execute(f"SELECT count(*) FROM {_PARTNERS}", {"it": content}).fetchone()[0]
        )


def check_all_again(root: Path) -> None:
    """The next search files every frame anew. What is known of pairs still holds."""
    if (root / DIRECTORY).exists():
        with locked(root / LOCK), open_copy_search(root) as search:
            search.reach(0, "", [])
            search.commit()


def workplace(root: Path) -> Path:
    """Where the search keeps its directory and lock: the collection, unless that is read-only."""
    return root if os.access(root, os.W_OK) else Path(_scratch_copy(root).name)


@cache
def _scratch_copy(root: Path) -> "tempfile.TemporaryDirectory[str]":
    """A temporary copy of the findings. It lasts as long as the process, so a server keeps its progress."""
    scratch = tempfile.TemporaryDirectory(prefix="lookalike-")
    (directory := Path(scratch.name, DIRECTORY)).mkdir()
    with suppress(FileNotFoundError):
        for file in (root / DIRECTORY).iterdir():
            shutil.copyfile(file, directory / file.name)
    return scratch


@contextmanager
def open_copy_search(root: Path) -> Iterator[CopySearch]:
    try:
        directory = workplace(root) / DIRECTORY
        directory.mkdir(exist_ok=True)
        for outdated in directory.glob("findings*"):
            if not outdated.name.startswith(FINDINGS):
                outdated.unlink(missing_ok=True)
        with closing(sqlite3.connect(directory / FINDINGS, timeout=BUSY_TIMEOUT_S)) as connection:
            connection.executescript(_SCHEMA)
            yield CopySearch(directory, connection)
    except (sqlite3.DatabaseError, OSError) as error:
        cause = getattr(error, "strerror", None) or error  # without a path: any searcher may read this
        raise Unavailable(
            f"The search for copies failed: {cause}. If the collection's `{DIRECTORY}` directory is damaged, "
            "delete it: it is made again."
        ) from error
