"""The lines of text that were read in each frame."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from indexer.catalogue.catalogue import Catalogue
from indexer.filters.picture_words import FRAMES_SQL, Term, searchable


class StoredLine(NamedTuple):
    """`outline` is four corners in pixels of the upright original, clockwise from the text's top left."""

    text: str
    outline: list[list[int]]


def write(catalogue: Catalogue, frame_id: int, lines: list[StoredLine]) -> None:
    """Within a transaction. The frame may have been deleted meanwhile."""
    catalogue.execute("DELETE FROM words WHERE frame = ?", [frame_id])  # REPLACE would set off no trigger
    catalogue.execute(
        "INSERT INTO words SELECT id, ?, ? FROM frames WHERE id = ?",
        [json.dumps(lines, separators=(",", ":")), searchable([it.text for it in lines]), frame_id],
    )


def lines(catalogue: Catalogue, frame_id: int) -> list[StoredLine]:
    stored = catalogue.value("SELECT lines FROM words WHERE frame = ?", [frame_id])
    return [StoredLine(*it) for it in json.loads(stored or "[]")]


def text(catalogue: Catalogue, frame_id: int) -> str:
    return "\n".join(it.text for it in lines(catalogue, frame_id))


def frames_with(catalogue: Catalogue, term: Term) -> list[int]:
    return [it for (it,) in catalogue.execute(FRAMES_SQL, term.parameters())]


def pages_with(catalogue: Catalogue, content: str, terms: Iterable[Term]) -> list[int]:
    """The positions of a file's frames that hold any of the terms."""
    own = "SELECT position FROM frames WHERE content = ?"
    sql = f"{own} AND id IN ({FRAMES_SQL})"
    return sorted({it for term in terms for (it,) in catalogue.execute(sql, [content, *term.parameters()])})


def with_lines(catalogue: Catalogue, frame_ids: Iterable[int], least: int) -> set[int]:
    """Those of the frames that have at least so many lines."""
    sql = "SELECT frame FROM words WHERE frame IN (SELECT value FROM json_each(?)) AND json_array_length(lines) >= ?"
    return {it for (it,) in catalogue.execute(sql, [json.dumps(list(frame_ids)), least])}


def has_any(catalogue: Catalogue) -> bool:
    return bool(catalogue.value("SELECT 1 FROM words LIMIT 1"))


def frame_size(catalogue: Catalogue, frame_id: int) -> tuple[int, int] | None:
    """None if the frame has been deleted."""
    rows = catalogue.execute("SELECT width, height FROM frames WHERE id = ?", [frame_id]).fetchall()
    return rows[0] if rows else None
