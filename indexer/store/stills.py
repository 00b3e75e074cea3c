"""What the search for copies reads of the catalogue."""

import json
from collections.abc import Iterable

from indexer.store.catalogue import Catalogue


def frames_after(catalogue: Catalogue, frame_id: int, limit: int) -> list[tuple[int, str]]:
    """Each id with its content."""
    sql = "SELECT id, content FROM frames WHERE id > ? ORDER BY id LIMIT ?"
    return catalogue.execute(sql, [frame_id, limit]).fetchall()


def count_frames(catalogue: Catalogue, after: int = 0) -> int:
    return int(catalogue.value("SELECT count(*) FROM frames WHERE id > ?", [after]))


def content_of(catalogue: Catalogue, frame_id: int) -> str | None:
    content: str | None = catalogue.value("SELECT content FROM frames WHERE id = ?", [frame_id])
    return content


def frame_id_of(catalogue: Catalogue, content: str) -> int | None:
    frame_id: int | None = catalogue.value("SELECT id FROM frames WHERE content = ?", [content])
    return frame_id


def still(catalogue: Catalogue, frame_id: int) -> tuple[str, int, int] | None:
    """Its content, pixels and bytes. Videos and documents are none: one frame in common makes no copy."""
    rows = catalogue.execute(
        """SELECT hash, width * height, size FROM frames CROSS JOIN contents ON hash = content
           WHERE id = ? AND kind = 'image'
           AND NOT EXISTS (SELECT 1 FROM frames WHERE content = hash AND position > 0)""",
        [frame_id],
    ).fetchall()
    return rows[0] if rows else None


def suspects(catalogue: Catalogue, linked: Iterable[str]) -> dict[str, tuple[int, int]]:
    """The contents that are linked or have several files, best first, each with its first frame and file count."""
    rows = catalogue.execute(
        """SELECT hash, frames.id, (SELECT count(*) FROM files WHERE content = hash AND state = 'present')
           FROM contents CROSS JOIN frames ON content = hash AND position = 0
           WHERE hash IN (
               SELECT value FROM json_each(?) UNION SELECT content FROM files GROUP BY content HAVING count(*) > 1
           ) ORDER BY width * height DESC, size DESC, frames.id""",
        [json.dumps(list(linked))],
    )
    return {content: (frame_id, files) for content, frame_id, files in rows}
