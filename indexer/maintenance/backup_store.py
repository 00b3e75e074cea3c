"""Making one catalogue the same as another, by copying only the rows that differ."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from indexer.catalogue import lookups
from indexer.catalogue.connection import address, connect, is_writable

# Deleting their rows deletes others, so they come first.
_PARENTS = ("folders", "contents", "frames", "files")
# Triggers change these as the others are copied, so they come last.
_COUNTERS = ("state", "changes", "sqlite_sequence")
_NOT_COPIED = ("due", "facts", "tags", "places", "keywords", "sqlite_")


def copy_whole(source: Path, target: Path) -> None:
    """As of one moment, whoever is writing."""
    with closing(_opened(source)) as old, closing(connect(target)) as new:
        old.backup(new)


def is_sound(file: Path) -> bool:
    try:
        with closing(_opened(file)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError:
        return False


@contextmanager
def mirroring(source: Path, target: Path) -> Iterator["Mirror"]:
    """One transaction, which sees the source as of one moment. It is committed when the block ends."""
    with closing(connect(target)) as connection:
        connection.execute("ATTACH ? AS source", [address(source, read_only=True)])
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("PRAGMA defer_foreign_keys = ON")
            _drop_other_models(connection)
            for table in (*_PARENTS, *_other_tables(connection), *_COUNTERS):
                _mirror(connection, table)
            yield Mirror(connection)
            lookups.catch_up(connection)
            [(revision,)] = connection.execute("SELECT coalesce(max(revision), 0) FROM main.changes")
            connection.execute("REPLACE INTO main.state VALUES ('backed_up_at', ?)", [json.dumps(revision)])


class Mirror:
    """The copy, before it is committed."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def uploads(self) -> set[str]:
        """Their contents."""
        return {
            it for (it,) in self._connection.execute("SELECT content FROM main.files WHERE folder IS NULL")
        }

    def drop_uploads(self, content: str) -> None:
        self._connection.execute("DELETE FROM main.files WHERE folder IS NULL AND content = ?", [content])


def _opened(file: Path) -> sqlite3.Connection:
    """As a writer where it may, since only a writer removes the log's files as it closes."""
    return connect(file, read_only=not is_writable(file))


def _drop_other_models(connection: sqlite3.Connection) -> None:
    """A conversion alone gives a frame another encoding."""
    for prefix in "", "next_":
        ours, theirs = (
            connection.execute(f"SELECT value FROM {side}.state WHERE key = '{prefix}model'").fetchall()
            for side in ("main", "source")
        )
        if ours != theirs:
            connection.execute(f"DELETE FROM main.{prefix}encodings")


def _other_tables(connection: sqlite3.Connection) -> list[str]:
    """The rest of those that hold the truth."""
    names = [
        name for (name,) in connection.execute("SELECT name FROM main.sqlite_schema WHERE type = 'table'")
    ]
    return [it for it in names if it not in (*_PARENTS, *_COUNTERS) and not it.startswith(_NOT_COPIED)]


def _mirror(connection: sqlite3.Connection, table: str) -> None:
    info = connection.execute("SELECT name, pk FROM pragma_table_info(?, 'main')", [table]).fetchall()
    columns = ", ".join(name for name, _ in info)
    key = ", ".join(name for name, in_key in info if in_key) or columns
    # What belongs to a frame never changes, and is nearly all of the catalogue: only its keys need be read.
    compared = key if key == "frame" else columns
    connection.execute(
        f"""DELETE FROM main.{table} WHERE ({key}) IN (
                SELECT {key} FROM (SELECT {compared} FROM main.{table} EXCEPT SELECT {compared} FROM source.{table})
            )"""
    )
    connection.execute(
        f"""INSERT INTO main.{table} ({columns})
            SELECT {columns} FROM source.{table} WHERE ({key}) NOT IN (SELECT {key} FROM main.{table})"""
    )
