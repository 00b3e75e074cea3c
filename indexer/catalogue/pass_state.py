"""How far each pass has come. It loads no numeric library.

A pass takes frames in order of id. Those up to its cursor are done, except the ones that it has postponed.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from indexer.catalogue.catalogue import Catalogue

_FRAMES = "SELECT id, content, size, position, time_s FROM frames CROSS JOIN contents ON hash = content"


@dataclass(frozen=True)
class PendingFrame:
    """A frame that a pass has yet to do: its file's hash and size, and its page or moment in that file."""

    id: int
    content: str
    size: int
    position: int
    time_s: float | None


@dataclass(frozen=True)
class Counts:
    """Frames: those that a pass has done, those that it has postponed, and all."""

    done: int
    postponed: int
    total: int


def cursor(catalogue: Catalogue, name: str) -> int:
    return int(catalogue.get(f"{name}_passed") or 0)


def is_behind(catalogue: Catalogue, name: str) -> bool:
    """Whether any frame lies beyond the cursor."""
    return bool(catalogue.value("SELECT 1 FROM frames WHERE id > ? LIMIT 1", [cursor(catalogue, name)]))


def upcoming(catalogue: Catalogue, name: str, limit: int) -> list[PendingFrame]:
    """The first frames beyond the cursor."""
    rows = catalogue.execute(f"{_FRAMES} WHERE id > ? ORDER BY id LIMIT ?", [cursor(catalogue, name), limit])
    return [PendingFrame(*row) for row in rows]


def postponed(catalogue: Catalogue, name: str, after: int, limit: int) -> list[PendingFrame]:
    """The first postponed frames whose ids are above `after`."""
    ids = "SELECT frame FROM postponed_frames WHERE pass = ? AND frame > ? ORDER BY frame LIMIT ?"
    rows = catalogue.execute(f"{_FRAMES} WHERE id IN ({ids}) ORDER BY id", [name, after, limit])
    return [PendingFrame(*row) for row in rows]


def advance(catalogue: Catalogue, name: str, up_to: int, done: Iterable[int]) -> None:
    """Within the transaction that stores the `done` frames' results. Any others up to `up_to` are postponed."""
    before, done_ids = cursor(catalogue, name), json.dumps(list(done))
    catalogue.execute(
        """INSERT INTO postponed_frames SELECT ?, id FROM frames
           WHERE id > ? AND id <= ? AND id NOT IN (SELECT value FROM json_each(?))""",
        [name, before, up_to, done_ids],
    )
    catalogue.execute(
        "DELETE FROM postponed_frames WHERE pass = ? AND frame IN (SELECT value FROM json_each(?))",
        [name, done_ids],
    )
    catalogue.put(f"{name}_passed", max(before, up_to))


def reset(catalogue: Catalogue, name: str) -> None:
    """Within a transaction: make the pass begin again."""
    catalogue.execute("DELETE FROM postponed_frames WHERE pass = ?", [name])
    catalogue.put(f"{name}_passed", 0)


def counts(catalogue: Catalogue, name: str, up_to: int | None = None) -> Counts:
    """No frame beyond `up_to` counts as done. By default that is the cursor."""
    [(later, waiting, total)] = catalogue.execute(
        """SELECT (SELECT count(*) FROM frames WHERE id > :last),
                  (SELECT count(*) FROM postponed_frames WHERE pass = :name AND frame <= :last),
                  (SELECT count(*) FROM frames)""",
        {"name": name, "last": cursor(catalogue, name) if up_to is None else up_to},
    )
    return Counts(total - later - waiting, waiting, total)
