"""Reading images from the catalogue: by id, by frame, a page at a time, and through filters."""

import json
import math
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from indexer.errors import NotFound
from indexer.store.catalogue import Catalogue
from models.location import EARTH_RADIUS_KM, Location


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
    content: str
    kind: Literal["image", "video"]
    size: int
    frame_id: int
    frame: int
    """Which page or sampled moment of the file, from zero."""
    width: int
    height: int
    time_s: float | None

    def group(self, key: str) -> str | None:
        return self.label if key == "label" else self.metadata.get(key)


@dataclass(frozen=True)
class Filters:
    """An image must pass all that are set, and have any one of `labels`."""

    labels: tuple[str, ...] = ()
    path_prefix: str = ""
    where: tuple[tuple[str, str], ...] = ()
    near: tuple[Location, float] | None = None
    """A centre and a radius in kilometres."""
    labelled: bool = False
    located: bool = False
    outside_groups: tuple[str, tuple[str, ...]] | None = None
    """"label" or a metadata key, and the values to leave out."""

    def sql(self, few: bool = False) -> tuple[str, list[Any]]:
        """A condition on `files`, and its parameters: for finding files, or for testing a `few` found already."""
        terms: list[tuple[Any, ...]] = [("state = 'present'",)]
        if self.labels:
            terms.append(
                (f"label IN {_LIST}", json.dumps([form for label in self.labels for form in _forms(label)]))
            )
        if self.path_prefix:
            ends = [form.encode() + end for form in _forms(self.path_prefix) for end in (b"", b"\xff")]
            terms.append(("(files.path BETWEEN ? AND ? OR files.path BETWEEN ? AND ?)", *ends))
        has_fact = f"{_METADATA_VALUE} IN (?, ?)" if few else f"files.id IN ({_WITH_FACT} IN (?, ?))"
        terms += [(has_fact, key, *_forms(value)) for key, value in self.where]
        if self.near:
            terms += _within(*self.near)
        if self.labelled:
            terms.append(("label IS NOT NULL",))
        if self.located:
            terms.append(("files.lat IS NOT NULL",))
        if self.outside_groups:
            key, values = self.outside_groups
            column = ("label",) if key == "label" else (_METADATA_VALUE, key)
            terms.append((f"coalesce({column[0]} NOT IN {_LIST}, true)", *column[1:], json.dumps(values)))
        return " AND ".join(term[0] for term in terms), [value for term in terms for value in term[1:]]

    def ids_sql(self) -> tuple[str, list[Any]]:
        """A query for the `id` of each file that passes. Metadata alone needs none of the files' own rows."""
        if self.where and self == Filters(where=self.where):
            each = [f"{_WITH_FACT} IN (?, ?)"] * len(self.where)
            return " INTERSECT ".join(each), [it for key, value in self.where for it in (key, *_forms(value))]
        condition, parameters = self.sql()
        return f"SELECT id FROM files WHERE {condition}", parameters


EVERYTHING = Filters()

_LIST = "(SELECT value FROM json_each(?))"
_METADATA_VALUE = "(SELECT value FROM json_each(files.metadata) WHERE key = ?)"
_WITH_FACT = "SELECT file AS id FROM facts WHERE key = ? AND value"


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


def sibling_frame_ids(catalogue: Catalogue, frame_ids: Sequence[int]) -> list[int]:
    """All the frames of the videos and documents that these belong to."""
    sql = f"SELECT id FROM frames WHERE content IN (SELECT content FROM frames WHERE id IN {_LIST})"
    return [row[0] for row in catalogue.execute(sql, [json.dumps(list(frame_ids))])]


def page(catalogue: Catalogue, filters: Filters, limit: int, offset: int = 0, after: int = 0) -> list[Record]:
    """In order of id. `after` an id is as quick at the end of a large collection as at its start."""
    condition, parameters = filters.sql()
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
    ids, parameters = filters.ids_sql()
    return int(catalogue.value(f"SELECT count(*) FROM ({ids})", parameters))


def any_match(catalogue: Catalogue, filters: Filters) -> bool:
    ids, parameters = filters.ids_sql()
    return bool(catalogue.value(f"SELECT 1 FROM ({ids}) LIMIT 1", parameters))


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


def files_matching(catalogue: Catalogue, filters: Filters) -> str:
    """Here and below, ids are comma-separated: far quicker than a million rows."""
    ids, parameters = filters.ids_sql()
    return catalogue.value(f"SELECT group_concat(id) FROM ({ids})", parameters) or ""


def files_in_groups(catalogue: Catalogue, key: str, values: Sequence[str]) -> str:
    """By "label" or a metadata key."""
    if key == "label":
        sql = f"SELECT group_concat(id) FROM files WHERE state = 'present' AND label IN {_LIST}"
        return catalogue.value(sql, [json.dumps(values)]) or ""
    sql = f"SELECT group_concat(id) FROM ({_WITH_FACT} IN {_LIST})"
    return catalogue.value(sql, [key, json.dumps(values)]) or ""


def files_and_frames(
    catalogue: Catalogue, filters: Filters = EVERYTHING, changed_after: int | None = None
) -> tuple[str, str]:
    """Each file beside each of its frames: all, or those that have changed since a revision."""
    condition, parameters = filters.sql(few=True)
    tables = "files INDEXED BY files_by_content CROSS JOIN frames ON frames.content = files.content"
    if changed_after is not None:
        tables = f"changes CROSS JOIN {_FRAMES_FIRST} AND frames.id = changes.frame"
        condition, parameters = f"{condition} AND revision > ?", [*parameters, changed_after]
    sql = f"SELECT group_concat(files.id), group_concat(frames.id) FROM {tables} WHERE {condition}"
    [(files, frame_ids)] = catalogue.execute(sql, parameters)
    return files or "", frame_ids or ""


# CROSS JOIN fixes the order in which SQLite reads the tables.
_FILES_FIRST = "files CROSS JOIN frames ON frames.content = files.content"
_FRAMES_FIRST = "frames CROSS JOIN files INDEXED BY files_by_content ON frames.content = files.content"


def _select(
    catalogue: Catalogue, filters: Filters, condition: str, parameters: list[Any], tables: str = _FILES_FIRST
) -> list[Record]:
    passes, filter_parameters = filters.sql(few=True)
    rows = catalogue.execute(
        f"""SELECT files.id, external_id, folders.path, files.path, label, metadata, files.lat, files.lon,
                   hash, kind, contents.size, frames.id, position, width, height, time_s
            FROM {tables} CROSS JOIN contents ON hash = files.content LEFT JOIN folders ON folders.id = folder
            WHERE {passes} AND {condition}""",
        filter_parameters + parameters,
    )
    return [
        Record(
            image_id,
            external_id,
            Path(os.fsdecode(folder)) if folder else None,
            os.fsdecode(path),
            label,
            json.loads(metadata or "{}"),
            None if lat is None else Location(round(lat, 9), round(lon, 9)),
            *rest,
        )
        for image_id, external_id, folder, path, label, metadata, lat, lon, *rest in rows
    ]


def _within(centre: Location, radius_km: float) -> list[tuple[Any, ...]]:
    """A box that holds the circle and a diamond inside it spare most places the costly exact test."""
    reach, narrowing = radius_km / EARTH_RADIUS_KM, math.cos(math.radians(centre.lat))
    tall = math.degrees(reach)
    wide = (
        180 if abs(centre.lat) + tall >= 90 else math.degrees(math.asin(min(1, math.sin(reach) / narrowing)))
    )
    across = "(180 - abs(180 - abs(files.lon - ?)))"
    diamond = f"abs(files.lat - ?) + {across} * ? < ?", centre.lat, centre.lon, narrowing, tall
    exact = "radians_between(files.lat, files.lon, ?, ?) <= ?", centre.lat, centre.lon, reach
    return [
        ("files.lat BETWEEN ? AND ?", centre.lat - tall, centre.lat + tall),
        (f"{across} <= ?", centre.lon, wide + 1e-9),
        (f"({diamond[0]} OR {exact[0]})", *diamond[1:], *exact[1:]),
    ]


def _forms(text: str) -> tuple[str, str]:
    """Keyboards type "é" as one character, and macOS often stores it as two."""
    return unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)
