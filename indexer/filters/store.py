"""Reading the images that pass a filter from the catalogue."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from indexer.catalogue import records
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.records import FILES_FIRST, FRAMES_FIRST, JSON_LIST, Record, by_id, select
from indexer.filters.conditions import COLUMNS, Column, Condition, Lookup, as_sql
from indexer.filters.filters import EVERYTHING, Filters


def by_frame_ids(
    catalogue: Catalogue, frame_ids: Sequence[int], filters: Filters = EVERYTHING
) -> list[Record]:
    """The images of these frames, in their order. Copies of one file share a frame, and follow each other by id."""
    rank = {frame_id: index for index, frame_id in enumerate(frame_ids)}
    passes, parameters = as_sql(filters.condition(catalogue))
    found = select(
        catalogue,
        f"{passes} AND frames.id IN {JSON_LIST}",
        [*parameters, json.dumps(list(frame_ids))],
        FRAMES_FIRST,
    )
    return sorted(found, key=lambda record: (rank[record.frame_id], record.id))


def page(catalogue: Catalogue, filters: Filters, limit: int, offset: int = 0, after: int = 0) -> list[Record]:
    """A page of images in order of id. Unlike `offset`, `after` stays quick deep in a large collection."""
    condition, parameters = _passes(catalogue, filters)
    chosen = f"files.id IN (SELECT id FROM files WHERE {condition} AND id > ? ORDER BY id LIMIT ? OFFSET ?)"
    found = select(catalogue, f"{chosen} AND position = 0", [*parameters, after, limit, offset])
    return sorted(found, key=lambda record: record.id)


def every_image(catalogue: Catalogue, filters: Filters = EVERYTHING) -> Iterator[Record]:
    """In order of id."""
    after = 0
    while images := page(catalogue, filters, 1024, after=after):
        after = images[-1].id
        yield from images


def every_frame(catalogue: Catalogue, filters: Filters = EVERYTHING) -> Iterator[Record]:
    """Each image at each of its frames, in order of id."""
    for first in every_image(catalogue, filters):
        frames = catalogue.value("SELECT count(*) FROM frames WHERE content = ?", [first.content])
        yield first
        yield from (by_id(catalogue, first.id, frame) for frame in range(1, frames))


def count_frames(catalogue: Catalogue, filters: Filters) -> int:
    """The number of frames, counting each once for every file that has it."""
    condition, parameters = _passes(catalogue, filters)
    return int(catalogue.value(f"SELECT count(*) FROM {FILES_FIRST} WHERE {condition}", parameters))


def metadata_keys(catalogue: Catalogue, filters: Filters) -> list[str]:
    condition, parameters = _passes(catalogue, filters)
    sql = f"SELECT DISTINCT key FROM facts WHERE file IN (SELECT id FROM files WHERE {condition}) ORDER BY 1"
    return [key for (key,) in catalogue.execute(sql, parameters)]


def any_group(catalogue: Catalogue, key: str) -> bool:
    """Whether any image has a label, for "label", or else this metadata key."""
    if key == "label":
        return any_match(catalogue, Filters(labelled=True))
    return bool(catalogue.value("SELECT 1 FROM facts WHERE key = ? LIMIT 1", [key]))


def count(catalogue: Catalogue, filters: Filters = EVERYTHING) -> int:
    if filters == EVERYTHING:
        return int(catalogue.get("images"))
    condition, parameters = _passes(catalogue, filters)
    return int(catalogue.value(f"SELECT count(*) FROM files WHERE {condition}", parameters))


def any_match(catalogue: Catalogue, filters: Filters) -> bool:
    condition, parameters = _passes(catalogue, filters)
    return bool(catalogue.value(f"SELECT 1 FROM files WHERE {condition} LIMIT 1", parameters))


def label_counts(
    catalogue: Catalogue, filters: Filters, limit: int = -1, offset: int = 0
) -> list[tuple[str, int]]:
    return records.label_counts(catalogue, limit, offset, as_sql(filters.condition(catalogue)))


def tag_counts(catalogue: Catalogue, filters: Filters, limit: int, offset: int) -> list[tuple[str, int]]:
    """Each tag with its number of images. Tags that differ only in case count as one."""
    among, parameters = _among(catalogue, filters)
    sql = f"SELECT min(tag), count(*) FROM tags {among} GROUP BY caseless ORDER BY caseless LIMIT ? OFFSET ?"
    return catalogue.execute(sql, [*parameters, limit, offset]).fetchall()


def place_counts(catalogue: Catalogue, filters: Filters, limit: int, offset: int) -> list[tuple[str, int]]:
    among, parameters = _among(catalogue, filters)
    sql = f"SELECT place, count(*) FROM places {among} GROUP BY place ORDER BY place LIMIT ? OFFSET ?"
    return catalogue.execute(sql, [*parameters, limit, offset]).fetchall()


def subfolder_counts(catalogue: Catalogue, filters: Filters) -> list[tuple[str, int]]:
    """Each subfolder's relative path, in order, with the number of images in or below it."""
    return _subfolder_counts(catalogue, filters, catalogue.revision())


@lru_cache(maxsize=2)
def _subfolder_counts(catalogue: Catalogue, filters: Filters, revision: int) -> list[tuple[str, int]]:
    condition, parameters = _passes(catalogue, filters)
    # Trimming all but slashes from its end leaves a path's folder.
    rows = catalogue.execute(
        f"""SELECT CAST(rtrim(path, replace(path, '/', '')) AS BLOB), count(*) FROM files
            WHERE {condition} AND folder IS NOT NULL GROUP BY 1""",
        parameters,
    )
    counts = Counter[str]()
    for path, count in rows:
        folder = PurePosixPath(os.fsdecode(path))
        counts.update({str(it): count for it in (folder, *folder.parents) if it.name})
    return sorted(counts.items())


def files_passing(catalogue: Catalogue, lookup: Lookup) -> str:
    """The ids that pass, as comma-separated text, which is far quicker to fetch than a million rows."""
    return catalogue.value(f"SELECT group_concat(id) FROM ({lookup.ids_sql})", lookup.parameters) or ""


def pairs(
    catalogue: Catalogue, columns: Sequence[Column], condition: Condition, changed_after: int | None = None
) -> list[str]:
    """File ids, frame ids, frames and the `columns` as such texts, for all frames or the changed ones."""
    passes, parameters = as_sql(condition)
    tables = FILES_FIRST
    if changed_after is not None:
        tables = f"changes CROSS JOIN {FRAMES_FIRST} AND frames.id = changes.frame"
        passes, parameters = f"{passes} AND revision > ?", [*parameters, changed_after]
    listed = ", ".join(
        f"group_concat({it})" for it in ("files.id", "frames.id", "position", *map(COLUMNS.get, columns))
    )
    [found] = catalogue.execute(
        f"SELECT {listed} FROM {tables} WHERE state = 'present' AND {passes}", parameters
    )
    return [it or "" for it in found]


def _among(catalogue: Catalogue, filters: Filters) -> tuple[str, list[Any]]:
    """The WHERE clause, if any, that leaves a look-up table's rows of the images that pass."""
    if filters == EVERYTHING:
        return "", []
    condition, parameters = _passes(catalogue, filters)
    return f"WHERE file IN (SELECT id FROM files WHERE {condition})", parameters


def _passes(catalogue: Catalogue, filters: Filters) -> tuple[str, list[Any]]:
    condition, parameters = as_sql(filters.condition(catalogue))
    return f"state = 'present' AND {condition}", parameters
