"""Corrections to many images at once, which can be undone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from indexer.annotations import tidy_tags
from indexer.catalogue import correction_transfer, edits, records
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.description import Description
from indexer.names import caseless

Amendable = Literal["label", "location", "taken_at", "tags"]


@dataclass(frozen=True)
class Amendment:
    """A change to one image: `fields` are set, and those in `reset` lose their correction."""

    image_id: int
    description: Description
    fields: tuple[str, ...]
    reset: Sequence[Amendable] = ()
    add_tags: Sequence[str] = ()
    remove_tags: Sequence[str] = ()


@dataclass(frozen=True)
class Amended:
    """An amendment's result: the corrections that it `replaced`, and the fields that had none."""

    record: Record
    replaced: dict[str, Any]
    were_unset: list[str]


def amend_each(collection: Collection, amendments: Sequence[Amendment]) -> list[Amended]:
    """Apply them in one transaction, skipping images that do not exist."""
    catalogue = collection.catalogue
    with edits.editing(collection):
        present = {it.id: it for it in records.by_ids(catalogue, [it.image_id for it in amendments])}
        before = [_amend(collection, present[it.image_id], it) for it in amendments if it.image_id in present]
        catalogue.fill_lookups()
        after = records.by_ids(catalogue, [it.record.id for it in before])
        return [replace(it, record=record) for it, record in zip(before, after, strict=True)]


def _amend(collection: Collection, record: Record, amendment: Amendment) -> Amended:
    catalogue, description, fields = collection.catalogue, amendment.description, amendment.fields
    if amendment.add_tags or amendment.remove_tags:
        unwanted = set(map(caseless, amendment.remove_tags))
        kept = [tag for tag in record.tags if caseless(tag) not in unwanted]
        if (tags := tidy_tags([*kept, *amendment.add_tags])) != tuple(record.tags):
            description, fields = replace(description, tags=tags), (*fields, "tags")

    before = correction_transfer.corrections(catalogue, record.id)
    if dropped := _keys(amendment.reset):
        left = json.dumps({key: value for key, value in before.items() if key not in dropped})
        catalogue.execute("UPDATE files SET corrected = ? WHERE id = ?", [left, record.id])
    if fields:
        edits.write_correction(collection, record.id, description, fields)
    touched = [*fields, *amendment.reset]
    return Amended(
        record,
        {key: before[key] for key in _keys(touched) if key in before},
        [field for field in touched if _keys([field])[0] not in before],
    )


def _keys(fields: Sequence[str]) -> list[str]:
    """The fields' keys in `corrected`."""
    return [key for field in fields for key in (("lat", "lon") if field == "location" else (field,))]
