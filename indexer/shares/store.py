"""The shares in the catalogue. Times are seconds since 1970, and a revoked share is one that expired at zero."""

import json
import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.connection import connect
from indexer.errors import NotFound

_IS_OPEN = "(expires_at IS NULL OR expires_at > ?)"


@dataclass(frozen=True)
class Terms:
    """What a share opens: the images that pass the `filters`, as typed, and are among the `ids` if it has any."""

    name: str
    filters: dict[str, Any]
    ids: list[int] | None
    originals: bool
    expires_at: float | None


@dataclass(frozen=True)
class StoredShare:
    id: int
    created_at: float
    terms: Terms


def add(catalogue: Catalogue, token_hash: str, terms: Terms) -> StoredShare:
    now, said = time.time(), (terms.name, json.dumps(terms.filters), json.dumps(terms.ids), terms.originals)
    with catalogue.writing():
        share_id = catalogue.value(
            """INSERT INTO shares (token_hash, created_at, name, filters, ids, originals, expires_at)
               VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
            [token_hash, now, *said, terms.expires_at],
        )
    return StoredShare(share_id, now, terms)


def find(catalogue: Catalogue, token_hash: str) -> StoredShare | None:
    """None if it is unknown, expired or revoked."""
    return next(iter(_open(catalogue, "token_hash = ?", [token_hash])), None)


def all_open(catalogue: Catalogue) -> list[StoredShare]:
    """The newest first."""
    return _open(catalogue, "true", [])


def revoke(catalogue: Catalogue, share_id: int) -> None:
    with catalogue.writing():
        sql = f"UPDATE shares SET expires_at = 0 WHERE id = ? AND {_IS_OPEN}"
        if not catalogue.execute(sql, [share_id, time.time()]).rowcount:
            raise NotFound(f"There is no open share {share_id}.")


def copy_revocations(source: Path, target: Path) -> None:
    """Revoke in one catalogue's file what is revoked in another's. Either may have no shares, or be unreadable."""
    revoked = []
    with suppress(sqlite3.DatabaseError), closing(connect(source, read_only=True)) as connection:
        revoked = connection.execute("SELECT token_hash FROM shares WHERE expires_at = 0").fetchall()
    with closing(connect(target)) as connection:
        if revoked and connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'shares'").fetchall():
            connection.executemany("UPDATE shares SET expires_at = 0 WHERE token_hash = ?", revoked)


def _open(catalogue: Catalogue, condition: str, parameters: list[str]) -> list[StoredShare]:
    rows = catalogue.execute(
        f"""SELECT id, created_at, name, filters, ids, originals, expires_at FROM shares
            WHERE {condition} AND {_IS_OPEN} ORDER BY id DESC""",
        [*parameters, time.time()],
    )
    return [
        StoredShare(
            share_id,
            created_at,
            Terms(name, json.loads(filters), json.loads(ids), bool(originals), expires_at),
        )
        for share_id, created_at, name, filters, ids, originals, expires_at in rows
    ]
