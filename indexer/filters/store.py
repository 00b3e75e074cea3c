"""Reading the images that pass a filter from the catalogue."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.records import FILES_FIRST, FRAMES_FIRST, JSON_LIST, Record, by_id, select
from indexer.filters.conditions import COLUMNS, Column, Condition, Lookup, as_sql
from indexer.filters.filters import EVERYTHING, Filters


def by_frame_ids(
    catalogue: Catalogue, frame_ids: Sequence[int], filters: Filters = EVERYTHING
) -> list[Record]:
    """In the order of `frames`. Copies of one file share a frame, and follow each other by id."""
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
    """In order of id. `after` an id is as quick at the end of a large collection as at its start."""
    condition, parameters = _passes(catalogue, filters)
    chosen = f"files.id IN (SELECT id FROM files WHERE {condition} AND id > ? ORDER BY id LIMIT ? OFFSET ?)"
    found = select(catalogue, f"{chosen} AND position = 0", [*parameters, after, limit, offset])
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


def files_passing(catalogue: Catalogue, lookup: Lookup) -> str:
    """Here and below, numbers are comma-separated: far quicker than a million rows."""
    return catalogue.value(f"SELECT group_concat(id) FROM ({lookup.ids_sql})", lookup.parameters) or ""


def pairs(
    catalogue: Catalogue, columns: Sequence[Column], condition: Condition, changed_after: int | None = None
) -> list[str]:
    """File ids, frame ids, frames and the `columns`: of all frames, or those that have changed since a revision."""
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


def _passes(catalogue: Catalogue, filters: Filters) -> tuple[str, list[Any]]:
    condition, parameters = as_sql(filters.condition(catalogue))
    return f"state = 'present' AND {condition}", parameters
