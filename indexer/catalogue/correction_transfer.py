"""Passing what the catalogue shows of a copy to the file that is kept, as corrections, and taking that back.

The kept file only gains: tags are joined, and other fields fill its gaps.
"""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from indexer.annotations import tidy_tags
from indexer.catalogue.catalogue import Catalogue
from indexer.manifest import ManifestError, read_manifest

# Places this close, in degrees, are one: programs round coordinates differently.
SAME_PLACE = 1e-4

Corrections = dict[str, Any]
"""As the `corrected` column holds them."""

# The columns of each field that has one value, by its name in messages.
_FIELDS = {"labels": ("label",), "keys": ("external_id",), "places": ("lat", "lon"), "dates": ("taken_at",)}


@dataclass(frozen=True)
class Facts:
    """What the catalogue shows of an image. `values` is by column, and lacks a label that is only a folder's name."""

    values: dict[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    metadata: dict[str, str] = field(default_factory=dict)
    corrected: Corrections = field(default_factory=dict)
    has_stated_date: bool = False
    """Whether its date comes from a manifest or a correction, and not from the file."""

    def __len__(self) -> int:
        return len(self.values) + len(self.tags) + len(self.metadata)

    def disagreements(self, copy: Self) -> list[str]:
        """The fields in which a copy says something that this file could not take without losing its own."""
        found = [
            name
            for name, columns in _FIELDS.items()
            if columns[0] in copy.values
            and self._is_set(columns[0])
            and not all(self._agrees(copy, it) for it in columns)
        ]
        keys = [
            key
            for key, value in copy.metadata.items()
            if self._has_key(key) and self.metadata.get(key) != value
        ]
        return found + [f"values of {key}" for key in keys]

    def gains(self, copy: Self) -> Corrections:
        """The corrections, each with its whole new value, that give this file what only a copy has."""
        gained: Corrections = {}
        for columns in _FIELDS.values():
            if columns[0] in copy.values and not self._is_set(columns[0]):
                gained |= {column: copy.values[column] for column in columns}
                if (mark := f"proposed_{columns[0]}") in copy.corrected:
                    gained[mark] = copy.corrected[mark]
        if (tags := tidy_tags(self.tags + copy.tags)) != tidy_tags(self.tags):
            gained["tags"] = list(tags)
        if more := {key: value for key, value in copy.metadata.items() if not self._has_key(key)}:
            gained["metadata_patch"] = self.corrected.get("metadata_patch", {}) | more
        return gained

    def joined(self, copy: Self) -> Self:
        """This file's facts once it has gained a copy's."""
        gained = self.gains(copy)
        return replace(
            self,
            values=self.values | {column: copy.values[column] for column in copy.values.keys() & gained},
            tags=tidy_tags(self.tags + copy.tags),
            metadata=copy.metadata | self.metadata,
            corrected=self.corrected | gained,
            has_stated_date=self.has_stated_date or "taken_at" in gained,
        )

    def _is_set(self, column: str) -> bool:
        """A field that someone cleared is set too."""
        return column in self.values or column in self.corrected

    def _has_key(self, key: str) -> bool:
        return key in self.metadata or key in self.corrected.get("metadata_patch", {})

    def _agrees(self, copy: Self, column: str) -> bool:
        own, other = self.values.get(column), copy.values[column]
        if own is None:
            return False
        if column in ("lat", "lon"):
            return bool(abs(own - other) < SAME_PLACE)
        if column == "taken_at":
            # A messenger names and stamps its copy with the day of sending, which is no other date of the photo.
            is_later = not (self.has_stated_date or copy.has_stated_date) and other[:10] >= own[:10]
            return bool(is_later or own[:19] == other[:19])
        return bool(own == other)


def facts_of(catalogue: Catalogue, row_ids: Iterable[int]) -> dict[int, Facts]:
    """By id, whatever the rows' state."""
    cursor = catalogue.execute(
        """SELECT files.id, folders.path, json_extract(options, '$.manifest'), given, corrected, tags, metadata,
                  label, external_id, lat, lon, taken_at
           FROM files LEFT JOIN folders ON folders.id = folder
           WHERE files.id IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(row_ids))],
    )
    found = {}
    for row_id, folder, manifest, given, corrected, tags, metadata, *columns in cursor.fetchall():
        names = "label", "external_id", "lat", "lon", "taken_at"
        values = {name: value for name, value in zip(names, columns, strict=True) if value is not None}
        corrections = json.loads(corrected)
        if folder and "label" not in corrections and not _has_labels(Path(os.fsdecode(folder)), manifest):
            values.pop("label", None)
        has_stated_date = "taken_at" in corrections or "taken_at" in json.loads(given)
        found[row_id] = Facts(
            values, tuple(json.loads(tags or "[]")), json.loads(metadata), corrections, has_stated_date
        )
    return found


def _has_labels(folder: Path, manifest: str | None) -> bool:
    """Whether a folder's labels come from its manifest. One that cannot be read may have given them."""
    try:
        return bool(manifest) and _has_label_column(
            file := folder / (manifest or ""), file.stat().st_mtime_ns
        )
    except (OSError, ManifestError):
        return True


@lru_cache
def _has_label_column(manifest: Path, version: int) -> bool:
    return read_manifest(manifest).has_labels


def transfer(catalogue: Catalogue, copy_id: int, kept_id: int, is_same_file: bool = False) -> None:
    """Within a transaction, once the copy is no longer present.

    With `is_same_file` the two rows are of one shot, so a correction also replaces what the kept file itself says.
    """
    facts = facts_of(catalogue, [copy_id, kept_id])
    if kept_id in facts and copy_id in facts:
        kept, copy = facts[kept_id], facts[copy_id]
        overriding = copy.corrected if is_same_file else {}
        merged = overriding | kept.corrected | kept.gains(copy)
        sql = "UPDATE OR IGNORE files SET corrected = ? WHERE id = ? AND state = 'present'"
        if merged != kept.corrected and not catalogue.execute(sql, [json.dumps(merged), kept_id]).rowcount:
            merged.pop("external_id", None)  # a third image has taken the key meanwhile
            catalogue.execute(sql, [json.dumps(merged), kept_id])


def take_back(catalogue: Catalogue, kept_id: int, gained: Corrections, replaced: Corrections) -> None:
    """Within a transaction. What has been corrected again since stays, and a place goes whole or not at all."""
    own = corrections(catalogue, kept_id)
    same = {name for name, value in gained.items() if name in own and own[name] == value}
    if not {"lat", "lon"} <= same:
        same -= {"lat", "lon"}
    if same:
        before = {name: value for name, value in own.items() if name not in same}
        before |= {name: value for name, value in replaced.items() if name in same}
        catalogue.execute("UPDATE files SET corrected = ? WHERE id = ?", [json.dumps(before), kept_id])


def corrections(catalogue: Catalogue, row_id: int) -> Corrections:
    found: Corrections = json.loads(
        catalogue.value("SELECT corrected FROM files WHERE id = ?", [row_id]) or "{}"
    )
    return found


def corrected_contents(catalogue: Catalogue, row_ids: Iterable[int]) -> dict[int, str]:
    """By id, the content of each of these missing files that has corrections."""
    rows = catalogue.execute(
        """SELECT id, content FROM files
           WHERE id IN (SELECT value FROM json_each(?)) AND state = 'missing' AND corrected <> '{}'""",
        [json.dumps(list(row_ids))],
    )
    return dict(rows)
