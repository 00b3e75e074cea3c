"""Reading images from the catalogue: by id, key or content, and counted by label."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from indexer.catalogue.catalogue import Catalogue
from indexer.errors import NotFound
from indexer.names import readable
from models.location import Location


@dataclass(frozen=True)
class Record:
    """A present file, seen at one of its frames. An upload has no `folder`."""

    id: int
    external_id: str | None
    folder: Path | None
    path: str
    label: str | None
    metadata: dict[str, str]
    location: Location | None
    tags: list[str]
    taken_at: str | None
    place: str | None
    content: str
    kind: Literal["image", "video"]
    size: int
    frame_id: int
    frame: int
    """Which page or sampled moment of the file, from zero."""
    width: int
    height: int
    time_s: float | None

    def as_body(self) -> dict[str, Any]:
        """The fields of an answer."""
        return vars(self) | {
            "folder": self.folder and readable(self.folder),
            "path": readable(self.path),
            "bytes": self.size,
            "location": self.location and vars(self.location),
            # The hash changes the address when the picture changes, so that browsers may keep thumbnails.
            "thumbnail_url": f"/api/images/{self.id}/thumbnail?frame={self.frame}&v={self.content[:8]}",
        }

    def group(self, key: str) -> str | None:
        return self.label if key == "label" else self.metadata.get(key)


JSON_LIST = "(SELECT value FROM json_each(?))"


def by_id(catalogue: Catalogue, image_id: int, frame: int = 0) -> Record:
    if found := select(catalogue, "files.id = ? AND position = ?", [image_id, frame]):
        return found[0]
    raise NotFound(f"There is no image {image_id}" + (f" with a frame {frame}." if frame else "."))


def by_external_id(catalogue: Catalogue, external_id: str) -> Record:
    if found := select(catalogue, "external_id = ? AND position = 0", [external_id]):
        return found[0]
    raise NotFound(f"No image has the external_id {external_id!r}.")


def by_ids(catalogue: Catalogue, image_ids: list[int]) -> list[Record]:
    """The present images among these, in the order given."""
    rank = {image_id: index for index, image_id in enumerate(image_ids)}
    found = select(catalogue, f"files.id IN {JSON_LIST} AND position = 0", [json.dumps(image_ids)])
    return sorted(found, key=lambda record: rank[record.id])


def sibling_frame_ids(catalogue: Catalogue, frame_ids: Sequence[int]) -> list[int]:
    """All the frames of the videos and documents that these belong to."""
    sql = f"SELECT id FROM frames WHERE content IN (SELECT content FROM frames WHERE id IN {JSON_LIST})"
    return [row[0] for row in catalogue.execute(sql, [json.dumps(list(frame_ids))])]


def files_with(catalogue: Catalogue, content: str) -> list[Record]:
    return select(catalogue, "files.content = ? AND position = 0", [content])


def label_counts(
    catalogue: Catalogue, limit: int = -1, offset: int = 0, passing: tuple[str, Sequence[Any]] = ("TRUE", ())
) -> list[tuple[str, int]]:
    """Each label with its number of images, among those `passing` an SQL condition with its parameters."""
    condition, parameters = passing
    return catalogue.execute(
        f"""SELECT label, count(*) FROM files WHERE state = 'present' AND label IS NOT NULL AND {condition}
            GROUP BY label ORDER BY label LIMIT ? OFFSET ?""",
        [*parameters, limit, offset],
    ).fetchall()


def paths_with_label(catalogue: Catalogue, label: str) -> Iterator[bytes]:
    """The paths of the files in subfolders that have this label."""
    sql = """SELECT path FROM files INDEXED BY files_by_label
             WHERE state = 'present' AND label = ? AND folder IS NOT NULL AND instr(path, x'2F')"""
    with closing(catalogue.execute(sql, [label])) as rows:
        yield from (path for (path,) in rows)


def label_count(catalogue: Catalogue) -> int:
    """The number of labels, found by skipping through their index."""
    least = "SELECT min(label) FROM files WHERE state = 'present' AND label"
    return int(
        catalogue.value(
            f"""WITH RECURSIVE seen (name) AS (
                    {least} IS NOT NULL UNION ALL SELECT ({least} > name) FROM seen WHERE name IS NOT NULL
                ) SELECT count(name) FROM seen"""
        )
    )


# CROSS JOIN fixes the order in which SQLite reads the tables.
FILES_FIRST = "files CROSS JOIN frames ON frames.content = files.content"
FRAMES_FIRST = "frames CROSS JOIN files INDEXED BY files_by_content ON frames.content = files.content"


@lru_cache
def _folder_at(path: bytes) -> Path:
    """A folder's Path, cached because making one takes longer than the rest of a record."""
    return Path(os.fsdecode(path))


def select(
    catalogue: Catalogue, condition: str, parameters: list[Any], tables: str = FILES_FIRST
) -> list[Record]:
    """The present files that meet an SQL condition."""
    rows = catalogue.execute(
        f"""SELECT files.id, external_id, folders.path, files.path, label, metadata, files.lat, files.lon,
                   files.tags, taken_at, (SELECT place FROM places WHERE file = files.id),
                   hash, kind, contents.size, frames.id, position, width, height, time_s
            FROM {tables} CROSS JOIN contents ON hash = files.content LEFT JOIN folders ON folders.id = folder
            WHERE state = 'present' AND {condition}""",
        parameters,
    )
    return [
        Record(
            image_id,
            external_id,
            _folder_at(folder) if folder else None,
            os.fsdecode(path),
            label,
            json.loads(metadata) if metadata else {},
            None if lat is None else Location(round(lat, 9), round(lon, 9)),
            json.loads(tags) if tags else [],
            *rest,
        )
        for image_id, external_id, folder, path, label, metadata, lat, lon, tags, *rest in rows
    ]
