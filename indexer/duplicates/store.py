"""The catalogue's side of duplicates: frames, the files that may have copies, and people's choices among them."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.catalogue import records
from indexer.catalogue.catalogue import Catalogue

Choices = dict[int, int | None]
"""By image id, the image to keep in its place, which may be itself. None for one that stays beside the others."""


@dataclass(frozen=True)
class IndexedFile:
    """An image's file as it was indexed. An upload has no `folder`."""

    id: int
    folder: Path | None
    path: str
    content: str
    size: int
    mtime_ns: int | None
    has_sidecar: bool = False
    is_in_trash: bool = False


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
    """The content, width, height and bytes of a frame that is a whole image, and not part of a video or document."""
    rows = catalogue.execute(
        """SELECT hash, width, height, size FROM frames CROSS JOIN contents ON hash = content
           WHERE id = ? AND kind = 'image'
           AND NOT EXISTS (SELECT 1 FROM frames WHERE content = hash AND position > 0)""",
        [frame_id],
    ).fetchall()
    return rows[0] if rows else None


def video_frames(catalogue: Catalogue, content: str) -> dict[int, float]:
    """The time of each sampled frame, by its id. Empty unless the content is a video."""
    sql = "SELECT id, time_s FROM frames WHERE content = ? AND time_s IS NOT NULL"
    return dict(catalogue.execute(sql, [content]))


def repeated_contents(catalogue: Catalogue) -> list[str]:
    """Those of several files, counting the trash."""
    sql = """SELECT content FROM files WHERE state = 'present' GROUP BY content HAVING count(*) > 1
             UNION SELECT content FROM files WHERE state = 'deleted' AND +path IS NOT NULL"""
    return [content for (content,) in catalogue.execute(sql)]


def files_with(catalogue: Catalogue, contents: Iterable[str], with_trash: bool = False) -> list[IndexedFile]:
    """The files that have these contents, in order of id."""
    rows = catalogue.execute(
        """SELECT files.id, folders.path, files.path, content, size, mtime_ns, sidecars, state
           FROM files LEFT JOIN folders ON folders.id = folder
           WHERE content IN (SELECT value FROM json_each(?))
           AND (state = 'present' OR ? AND state = 'deleted' AND files.path IS NOT NULL) ORDER BY files.id""",
        [json.dumps(list(contents)), with_trash],
    )
    return [
        IndexedFile(
            id_,
            Path(os.fsdecode(folder)) if folder else None,
            os.fsdecode(path),
            content,
            size,
            mtime_ns,
            bool(sidecars),
            state == "deleted",
        )
        for id_, folder, path, content, size, mtime_ns, sidecars, state in rows
    ]


def choices(catalogue: Catalogue) -> Choices:
    """A choice lapses when its file changes."""
    sql = """SELECT file, keeper FROM copy_choices CROSS JOIN files ON id = file
             WHERE files.content = copy_choices.content"""
    return dict(catalogue.execute(sql))


def choose(catalogue: Catalogue, image_ids: Sequence[int], keeper: int | None) -> None:
    with catalogue.writing():
        for image_id in image_ids:
            content = records.by_id(catalogue, image_id).content
            catalogue.execute("REPLACE INTO copy_choices VALUES (?, ?, ?)", [image_id, content, keeper])


def withdraw_choices(catalogue: Catalogue, image_ids: Sequence[int]) -> None:
    with catalogue.writing():
        sql = "DELETE FROM copy_choices WHERE file IN (SELECT value FROM json_each(?))"
        catalogue.execute(sql, [json.dumps(list(image_ids))])
