"""What the search for copies reads of the catalogue."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.catalogue.catalogue import Catalogue


@dataclass(frozen=True)
class Suspect:
    """A present file that may have copies. An upload has no `folder`."""

    id: int
    folder: Path | None
    path: str
    content: str
    size: int
    mtime_ns: int | None
    said: dict[str, Any]
    """What the file, its sidecars and its manifest say. Corrections are left out, since they are inherited."""
    has_sidecar: bool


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


def still(catalogue: Catalogue, frame_id: int) -> tuple[str, int, int, int] | None:
    """Its content, width, height and bytes. Videos and documents are none: one frame in common makes no copy."""
    rows = catalogue.execute(
        """SELECT hash, width, height, size FROM frames CROSS JOIN contents ON hash = content
           WHERE id = ? AND kind = 'image'
           AND NOT EXISTS (SELECT 1 FROM frames WHERE content = hash AND position > 0)""",
        [frame_id],
    ).fetchall()
    return rows[0] if rows else None


def repeated_contents(catalogue: Catalogue) -> list[str]:
    sql = "SELECT content FROM files WHERE state = 'present' GROUP BY content HAVING count(*) > 1"
    return [content for (content,) in catalogue.execute(sql)]


def suspects(catalogue: Catalogue, contents: Iterable[str]) -> list[Suspect]:
    """The files that have these contents, in order of id."""
    rows = catalogue.execute(
        """SELECT files.id, folders.path, files.path, content, size, mtime_ns, said, sidecars
           FROM files LEFT JOIN folders ON folders.id = folder
           WHERE content IN (SELECT value FROM json_each(?)) AND state = 'present' ORDER BY files.id""",
        [json.dumps(list(contents))],
    )
    return [
        Suspect(
            id_,
            Path(os.fsdecode(folder)) if folder else None,
            os.fsdecode(path),
            content,
            size,
            mtime_ns,
            json.loads(said),
            bool(sidecars),
        )
        for id_, folder, path, content, size, mtime_ns, said, sidecars in rows
    ]
