"""Making one catalogue equal to another, by copying only the rows that differ. Tables are found, not listed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from graphlib import TopologicalSorter
from pathlib import Path

from indexer.catalogue import lookups
from indexer.catalogue.connection import address, connect, is_writable
from indexer.catalogue.migrations import lookup_tables

# Triggers change these while the other tables are copied, so they come last.
_COUNTERS = ("state", "changes", "sqlite_sequence")
# Their rows never change, and are nearly all of the catalogue, so only their keys are compared.
_IMMUTABLE = ("encodings", "next_encodings", "thumbnails")
# The tables in which FTS5 keeps a virtual table.
_SHADOWS = ("data", "idx", "content", "docsize", "config")


def copy_whole(source: Path, target: Path) -> None:
    """Copy a catalogue as of one moment, even while it is written to."""
    with closing(_opened(source)) as old, closing(connect(target)) as new:
        old.backup(new)


def is_sound(file: Path) -> bool:
    try:
        with closing(_opened(file)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError:
        return False


def can_mirror(source: Path, target: Path) -> bool:
    """Whether the target is a sound catalogue of the source's format."""
    if not (target.exists() and is_sound(target)):
        return False
    with closing(_opened(source)) as a, closing(_opened(target)) as b:
        return a.execute("PRAGMA user_version").fetchall() == b.execute("PRAGMA user_version").fetchall()


def identity_of(file: Path) -> str | None:
    """What a catalogue shares with its backups. None if it is missing, damaged or empty. Nothing is written."""
    sql = "SELECT value FROM state WHERE key = 'identity'"
    try:
        with closing(connect(file, read_only=True)) as connection:
            [(identity, is_used)] = connection.execute(f"SELECT ({sql}), EXISTS (SELECT 1 FROM files)")
    except sqlite3.DatabaseError:
        return None
    return (identity or "format 1") if is_used else None


@contextmanager
def mirroring(source: Path, target: Path) -> Iterator["Mirror"]:
    """One transaction, which sees the source as of one moment. It is committed when the block ends.

    A target that does not exist yet is copied whole, and has no rows to compare.
    """
    if is_new := not target.exists():
        copy_whole(source, target)
    with closing(connect(target)) as connection:
        connection.execute("ATTACH ? AS source", [address(source, read_only=True)])
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("PRAGMA defer_foreign_keys = ON")
            if not is_new:
                _drop_other_models(connection)
                for table in (*_data_tables(connection), *_COUNTERS):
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
        """The hashes of its uploads."""
        return {
            it for (it,) in self._connection.execute("SELECT content FROM main.files WHERE folder IS NULL")
        }

    def drop_uploads(self, content: str) -> None:
        self._connection.execute("DELETE FROM main.files WHERE folder IS NULL AND content = ?", [content])


def _opened(file: Path) -> sqlite3.Connection:
    """A connection that writes if it may, since only a writer removes the log's files as it closes."""
    return connect(file, read_only=not is_writable(file))


def _drop_other_models(connection: sqlite3.Connection) -> None:
    """Drop encodings that a conversion has replaced since: their keys alone would not show it."""
    for prefix in "", "next_":
        ours, theirs = (
            connection.execute(f"SELECT value FROM {side}.state WHERE key = '{prefix}model'").fetchall()
            for side in ("main", "source")
        )
        if ours != theirs:
            connection.execute(f"DELETE FROM main.{prefix}encodings")


def _data_tables(connection: sqlite3.Connection) -> list[str]:
    """All but the look-ups and counters. Parents come first, since deleting their rows deletes their children's."""
    tables = dict(connection.execute("SELECT name, sql FROM main.sqlite_master WHERE type = 'table'"))
    virtual = [name for name, sql in tables.items() if sql.upper().startswith("CREATE VIRTUAL")]
    skipped = {*_COUNTERS, *lookup_tables(), *(f"{name}_{it}" for name in virtual for it in _SHADOWS)}
    sql = """SELECT "table" FROM pragma_foreign_key_list(?1, 'main') WHERE "table" <> ?1"""
    parents = {
        name: [parent for (parent,) in connection.execute(sql, [name])]
        for name in tables
        if name not in skipped and name not in virtual and not name.startswith("sqlite_")
    }
    return [*TopologicalSorter(parents).static_order(), *(it for it in virtual if it not in skipped)]


def _mirror(connection: sqlite3.Connection, table: str) -> None:
    info = connection.execute("SELECT name, pk FROM pragma_table_info(?, 'main')", [table]).fetchall()
    key = [f'"{name}"' for name, in_key in info if in_key] or ["rowid"]
    columns = key + [f'"{name}"' for name, in_key in info if not in_key]

    def equal(names: list[str]) -> str:
        return " AND ".join(f"ours.{name} {'=' if name in key else 'IS'} theirs.{name}" for name in names)

    connection.execute(
        f"""DELETE FROM main.{table} AS ours WHERE NOT EXISTS (
                SELECT 1 FROM source.{table} AS theirs WHERE {equal(key if table in _IMMUTABLE else columns)}
            )"""
    )
    connection.execute(
        f"""INSERT INTO main.{table} ({", ".join(columns)}) SELECT {", ".join(columns)} FROM source.{table} AS theirs
            WHERE NOT EXISTS (SELECT 1 FROM main.{table} AS ours WHERE {equal(key)})"""
    )
