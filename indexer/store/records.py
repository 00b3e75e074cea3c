"""Reading images from the catalogue: by id, by frame, a page at a time, and through filters."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from indexer.errors import NotFound
from indexer.names import readable
from indexer.store.catalogue import Catalogue
from indexer.store.conditions import COLUMNS, Column, Condition, Lookup, as_sql
from indexer.store.filters import EVERYTHING, Filters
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
        """As people are shown it."""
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


_LIST = "(SELECT value FROM json_each(?))"


def by_id(catalogue: Catalogue, image_id: int, frame: int = 0) -> Record:
    if found := _select(catalogue, EVERYTHING, "files.id = ? AND position = ?", [image_id, frame]):
        return found[0]
    raise NotFound(f"There is no image {image_id}" + (f" with a frame {frame}." if frame else "."))


def by_external_id(catalogue: Catalogue, external_id: str) -> Record:
    if found := _select(catalogue, EVERYTHING, "external_id = ? AND position = 0", [external_id]):
        return found[0]
    raise NotFound(f"No image has the external_id {external_id!r}.")


def by_frame_ids(
    catalogue: Catalogue, frame_ids: Sequence[int], filters: Filters = EVERYTHING
) -> list[Record]:
    """In the order of `frames`. Copies of one file share a frame, and follow each other by id."""
    rank = {frame_id: index for index, frame_id in enumerate(frame_ids)}
    found = _select(catalogue, filters, f"frames.id IN {_LIST}", [json.dumps(list(frame_ids))], _FRAMES_FIRST)
    return sorted(found, key=lambda record: (rank[record.frame_id], record.id))


def by_ids(catalogue: Catalogue, image_ids: list[int]) -> list[Record]:
    """In their order."""
    rank = {image_id: index for index, image_id in enumerate(image_ids)}
    found = _select(catalogue, EVERYTHING, f"files.id IN {_LIST} AND position = 0", [json.dumps(image_ids)])
    return sorted(found, key=lambda record: rank[record.id])


def sibling_frame_ids(catalogue: Catalogue, frame_ids: Sequence[int]) -> list[int]:
    """All the frames of the videos and documents that these belong to."""
    sql = f"SELECT id FROM frames WHERE content IN (SELECT content FROM frames WHERE id IN {_LIST})"
    return [row[0] for row in catalogue.execute(sql, [json.dumps(list(frame_ids))])]


def page(catalogue: Catalogue, filters: Filters, limit: int, offset: int = 0, after: int = 0) -> list[Record]:
    """In order of id. `after` an id is as quick at the end of a large collection as at its start."""
    condition, parameters = _passes(catalogue, filters)
    chosen = f"files.id IN (SELECT id FROM files WHERE {condition} AND id > ? ORDER BY id LIMIT ? OFFSET ?)"
    found = _select(catalogue, EVERYTHING, f"{chosen} AND position = 0", [*parameters, after, limit, offset])
    return sorted(found, key=lambda record: record.id)


def every_frame(catalogue: Catalogue) -> Iterator[Record]:
    """Each image at each of its frames, in order of id."""
    after = 0
    while images := page(catalogue, EVERYTHING, 1024, after=after):
        after = images[-1].id
        for first in images:
            frames = catalogue.value("SELECT count(*) FROM frames WHERE content = ?", [first.content])
            yield first
            yield from (by_id(catalogue, first.id, frame) for frame in range(1, frames))


def count_with_frames(catalogue: Catalogue) -> int:
    """How many `every_frame` gives."""
    return int(
        catalogue.value("SELECT count(*) FROM files JOIN frames USING (content) WHERE state = 'present'")
    )


def metadata_keys(catalogue: Catalogue) -> list[str]:
    return [key for (key,) in catalogue.execute("SELECT DISTINCT key FROM facts ORDER BY 1")]


def any_group(catalogue: Catalogue, key: str) -> bool:
    """Whether any image has a label, for "label", or else this metadata key."""
    if key == "label":
        return any_match(catalogue, Filters(labelled=True))
    return bool(catalogue.value("SELECT 1 FROM facts WHERE key = ? LIMIT 1", [key]))


def files_with(catalogue: Catalogue, content: str) -> list[Record]:
    return _select(catalogue, EVERYTHING, "files.content = ? AND position = 0", [content])


def count(catalogue: Catalogue, filters: Filters = EVERYTHING) -> int:
    if filters == EVERYTHING:
        return int(catalogue.get("images"))
    condition, parameters = _passes(catalogue, filters)
    return int(catalogue.value(f"SELECT count(*) FROM files WHERE {condition}", parameters))


def any_match(catalogue: Catalogue, filters: Filters) -> bool:
    condition, parameters = _passes(catalogue, filters)
    return bool(catalogue.value(f"SELECT 1 FROM files WHERE {condition} LIMIT 1", parameters))


def tag_counts(catalogue: Catalogue, limit: int, offset: int) -> list[tuple[str, int]]:
    """Tags that differ only in case are one."""
    sql = "SELECT min(tag), count(*) FROM tags GROUP BY caseless ORDER BY caseless LIMIT ? OFFSET ?"
    return catalogue.execute(sql, [limit, offset]).fetchall()


def label_counts(catalogue: Catalogue, limit: int = -1, offset: int = 0) -> list[tuple[str, int]]:
    return catalogue.execute(
        """SELECT label, count(*) FROM files WHERE state = 'present' AND label IS NOT NULL
           GROUP BY label ORDER BY label LIMIT ? OFFSET ?""",
        [limit, offset],
    ).fetchall()


def label_count(catalogue: Catalogue) -> int:
    """It steps from each label to the next, and so reads none of their images."""
    least = "SELECT min(label) FROM files WHERE state = 'present' AND label"
    return int(
        catalogue.value(
            f"""WITH RECURSIVE seen (name) AS (
                    {least} IS NOT NULL UNION ALL SELECT ({least} > name) FROM seen WHERE name IS NOT NULL
                ) SELECT count(name) FROM seen"""
        )
    )


def files_passing(catalogue: Catalogue, lookup: Lookup) -> str:
    """Here and below, numbers are comma-separated: far quicker than a million rows."""
    return catalogue.value(f"SELECT group_concat(id) FROM ({lookup.ids_sql})", lookup.parameters) or ""


def pairs(
    catalogue: Catalogue, columns: Sequence[Column], condition: Condition, changed_after: int | None = None
) -> list[str]:
    """File ids, frame ids, frames and the `columns`: of all frames, or those that have changed since a revision."""
    passes, parameters = as_sql(condition)
    tables = _FILES_FIRST
    if changed_after is not None:
        tables = f"changes CROSS JOIN {_FRAMES_FIRST} AND frames.id = changes.frame"
        passes, parameters = f"{passes} AND revision > ?", [*parameters, changed_after]
    listed = ", ".join(
        f"group_concat({it})" for it in ("files.id", "frames.id", "position", *map(COLUMNS.get, columns))
    )
    [found] = catalogue.execute(
        f"SELECT {listed} FROM {tables} WHERE state = 'present' AND {passes}", parameters
    )
    return [it or "" for it in found]


def _passes(catalogue: Catalogue, filters: Filters) -> tuple[str, list[Any]]:
    condition, parameters = as_sql(filters.condition(catalogue))
    return f"state = 'present' AND {condition}", parameters


# CROSS JOIN fixes the order in which SQLite reads the tables.
_FILES_FIRST = "files CROSS JOIN frames ON frames.content = files.content"
_FRAMES_FIRST = "frames CROSS JOIN files INDEXED BY files_by_content ON frames.content = files.content"


@lru_cache
def _folder_at(path: bytes) -> Path:
    """Records share it, since making a Path and spelling it out take longer than all the rest of one."""
    return Path(os.fsdecode(path))


def _select(
    catalogue: Catalogue, filters: Filters, condition: str, parameters: list[Any], tables: str = _FILES_FIRST
) -> list[Record]:
    passes, filter_parameters = _passes(catalogue, filters)
    rows = catalogue.execute(
        f"""SELECT files.id, external_id, folders.path, files.path, label, metadata, files.lat, files.lon,
                   files.tags, taken_at, (SELECT place FROM places WHERE file = files.id),
                   hash, kind, contents.size, frames.id, position, width, height, time_s
            FROM {tables} CROSS JOIN contents ON hash = files.content LEFT JOIN folders ON folders.id = folder
            WHERE {passes} AND {condition}""",
        filter_parameters + parameters,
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
