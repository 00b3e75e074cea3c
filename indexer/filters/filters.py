"""The filters that people ask for, and their translation into conditions."""

import json
import math
import os
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from indexer.catalogue import spelling
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.folders import known_folders
from indexer.filters.bounds import Bounds
from indexer.filters.conditions import (
    AllOf,
    AnyOf,
    Between,
    Column,
    Condition,
    Lookup,
    Not,
    PlaceLookup,
    as_sql,
)
from indexer.filters.keywords import has_keywords
from indexer.names import as_listed, caseless, is_same
from models.location import EARTH_RADIUS_KM, Location

if TYPE_CHECKING:
    from models.arrays import Floats, Mask

_LIST = "(SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Filters:
    """What to filter by. An image must pass all that are set, and have any one of `labels`."""

    labels: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    path_prefix: str = ""
    folder: str = ""
    """An absolute path, or a subfolder of any indexed folder."""
    kind: Literal["image", "video"] | None = None
    taken_after: datetime | None = None
    taken_before: datetime | None = None
    keywords: str = ""
    metadata: tuple[Condition, ...] = ()
    near: tuple[Location, float] | None = None
    """A centre and a radius in kilometres."""
    area: Bounds | None = None
    labelled: bool = False
    located: bool | None = None
    outside_groups: tuple[str, tuple[str, ...]] | None = None
    """"label" or a metadata key, and the values to leave out."""
    ids: tuple[int, ...] | None = None
    within: "Filters | None" = None
    """A share's filters. To its holder, the images that pass them are the whole collection."""

    def condition(self, catalogue: Catalogue) -> AllOf:
        parts = [
            *self.metadata,
            *(Lookup("tags", "caseless = ?", (caseless(it),)) for it in self.tags),
        ]
        if self.labels:
            parts.append(
                _in_group("label", [form for label in self.labels for form in spelling.forms(label)])
            )
        if self.path_prefix:
            parts.append(_path_begins(self.path_prefix))
        if self.folder:
            parts.append(_in_folder(catalogue, Path(self.folder)))
        if self.kind:
            parts.append(_is("is_video", self.kind == "video"))
        if self.taken_after or self.taken_before:
            before = _as_taken(self.taken_before or datetime.max)
            parts.append(Between("taken", _as_taken(self.taken_after or datetime.min), before - 1))
        if self.keywords:
            parts.append(has_keywords(self.keywords))
        if self.near:
            parts.append(_within(*self.near))
        if self.area:
            parts.append(_in_area(self.area))
        if self.labelled:
            parts.append(_is("is_labelled", True))
        if self.located is not None:
            parts.append(_is("is_located", self.located))
        if self.outside_groups:
            parts.append(Not(_in_group(self.outside_groups[0], list(self.outside_groups[1]))))
        if self.ids is not None:
            parts.append(Lookup("files", f"files.id IN {_LIST}", (json.dumps(self.ids),)))
        if self.within:
            parts.append(self.within.condition(catalogue))
        return AllOf(tuple(parts))


EVERYTHING = Filters()


def _is(column: Column, truth: bool) -> Condition:
    return Between(column, int(truth), int(truth))


def _as_taken(time: datetime) -> int:
    return int(f"{time.year}{time:%m%d%H%M%S}")


def _in_group(key: str, values: list[str]) -> Condition:
    if key == "label":
        return Lookup("files", f"label IN {_LIST}", (json.dumps(values),))
    return Lookup("facts", f"facts.key = ? AND value IN {_LIST}", (key, json.dumps(values)))


def _path_begins(prefix: str) -> Condition:
    starts = sorted({os.fsencode(form) for form in spelling.forms(prefix)})
    begins = partial(Lookup, "files", "files.path BETWEEN ? AND ?", indexes_every_state=True)
    return AnyOf(tuple(begins((it, it + b"\xff")) for it in starts))


def _in_folder(catalogue: Catalogue, wanted: Path) -> Condition:
    folders = {path: Between("folder", it.id, it.id) for path, it in known_folders(catalogue).items()}
    if not wanted.is_absolute():
        return (
            _in_subfolder(catalogue, folders, wanted.parts) if wanted.parts else Not(Between("folder", 0, 0))
        )
    parts: list[Condition] = []
    for path, own in folders.items():
        shared = min(len(path.parts), len(wanted.parts))
        typed, known, below = Path(*wanted.parts[:shared]), Path(*path.parts[:shared]), wanted.parts[shared:]
        # A caller's path is looked up on the disk only if it is spelled much like one of ours.
        if typed == known or (caseless(str(typed)) == caseless(str(known)) and is_same(typed, known)):
            parts.append(AllOf((own, _in_subfolder(catalogue, {path: own}, below))) if below else own)
    return AnyOf(tuple(parts))


def _in_subfolder(catalogue: Catalogue, folders: dict[Path, Between], names: tuple[str, ...]) -> Condition:
    """Files below a subfolder. If no path begins as typed, the drive's own spelling of the names is tried."""
    as_typed = _path_begins("/".join((*names, "")))
    sql, values = as_sql(AllOf((as_typed, AnyOf(tuple(folders.values())))))
    if ".." in names or catalogue.value(
        f"SELECT 1 FROM files WHERE state = 'present' AND {sql} LIMIT 1", values
    ):
        return as_typed
    listed = {own: as_listed(path, names).parts[len(path.parts) :] for path, own in folders.items()}
    respelled = (AllOf((own, _path_begins("/".join((*it, ""))))) for own, it in listed.items() if it != names)
    return AnyOf((as_typed, *respelled))


def _in_area(area: Bounds) -> Condition:
    """Files within an area, which is widened by a millimetre since locations are shown rounded."""
    (west, east), margin = area.longitudes, 1e-8
    south, north = area.south - margin, area.north + margin
    return PlaceLookup(
        "files",
        "files.lat BETWEEN ? AND ? AND (files.lon BETWEEN ? AND ? OR files.lon <= ?)",
        (south, north, west - margin, east + margin, east - 360),
        south=south,
        north=north,
        holds=lambda _, lon: (west - margin <= lon) & (lon <= east + margin) | (lon <= east - 360),
    )


def _within(centre: Location, radius_km: float) -> Condition:
    """Files within a circle. An ellipse around it and one inside it spare most places the costly exact test.

    In the circle's band of latitudes, a degree of longitude is at least `least` and at most `most` degrees long.
    """
    reach = radius_km / EARTH_RADIUS_KM
    tall = math.degrees(reach)
    least, most = (math.cos(math.radians(min(max(abs(centre.lat) + it, 0), 90))) for it in (tall, -tall))
    north, east = "(files.lat - ?)", "(180 - abs(180 - abs(files.lon - ?)))"
    ellipse = f"{north} * {north} + {east} * {east} * ? <= ?"
    middle = centre.lat, centre.lat, centre.lon, centre.lon

    def holds(lat: "Floats", lon: "Floats") -> "Mask":
        import numpy as np  # only here, as `--help` loads no numeric library

        rise, turn = np.radians(lat - centre.lat), np.radians(lon - centre.lon)
        across = math.cos(math.radians(centre.lat)) * np.cos(np.radians(lat)) * np.sin(turn / 2) ** 2
        return np.asarray(2 * np.arcsin(np.sqrt(np.sin(rise / 2) ** 2 + across).clip(max=1)) <= reach)

    return PlaceLookup(
        "files",
        f"""files.lat BETWEEN ? AND ?
            AND ({ellipse} OR {ellipse} AND radians_between(files.lat, files.lon, ?, ?) <= ?)""",
        (
            *(centre.lat - tall, centre.lat + tall),
            *(*middle, most * most, tall * tall),
            *(*middle, least * least, tall * tall),
            *(centre.lat, centre.lon, reach),
        ),
        south=centre.lat - tall,
        north=centre.lat + tall,
        holds=holds,
    )
