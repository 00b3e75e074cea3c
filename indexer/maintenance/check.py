"""Verifying a collection, from the catalogue's pages to what is derived from it. It changes nothing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from indexer.catalogue import contents, derived, file_rows, originals
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.durable import is_intact
from indexer.hashing import has_hash
from indexer.indexes.picture_index import SEGMENTS
from indexer.indexes.segment import Outline
from indexer.maintenance.store import count_images, damaged_contents, missing_tables, orphaned, page_damage
from indexer.names import readable

_REPAIR = "`lookalike check --repair` mends that."
_BACK_UP = "`lookalike backup` copies it back, if that backup has it."
_RESTORE = "Restore it from a backup."


@dataclass(frozen=True)
class Diagnosis:
    """What `check` found. Only `problems` make a collection unsound."""

    images: int
    problems: list[str]
    failed: dict[str, str]
    """Why each file that could not be indexed could not be."""
    absent: int
    """Images whose file is not in its folder just now."""
    leftovers: int
    """Files that an interrupted run left behind."""
    unknown_originals: list[str] = field(default_factory=list)
    """Uploaded files that no image has, as after an older catalogue was restored."""


def check(collection: Collection) -> Diagnosis:
    catalogue = collection.catalogue
    if damage := catalogue_damage(catalogue):
        return Diagnosis(0, [damage], {}, 0, 0)
    with collection.lock("publish"), catalogue.reading():
        problems = [*_check_model(collection), *_check_contents(catalogue), *_check_derived(collection)]
        present, failed = file_rows.present(catalogue), file_rows.failed(catalogue)
        left_behind = len(leftovers(collection))
        images = count_images(catalogue)
    return Diagnosis(
        images,
        [*problems, *_check_originals(collection)],
        {readable(path): reason for path, reason in failed.items()},
        sum(not os.path.lexists(row.folder / (row.path or "")) for row in present),
        left_behind,
        [readable(file) for file in originals.unknown(collection)],
    )


def catalogue_damage(catalogue: Catalogue) -> str | None:
    verdict = page_damage(catalogue) or next(
        (f"it has no table {it}" for it in missing_tables(catalogue)), None
    )
    return verdict and f"The catalogue is damaged ({verdict}). {_RESTORE}"


def leftovers(collection: Collection) -> list[Path]:
    """Abandoned drafts, models and pieces. The caller holds the publish lock."""
    return [*collection.root.glob(".draft-*"), *collection.unused_models(), *derived.leftovers(collection)]


def _check_model(collection: Collection) -> Iterator[str]:
    if not is_intact(collection.model.directory):
        yield f"The model in {collection.model.directory} is missing or has changed. {_RESTORE}"


def _check_contents(catalogue: Catalogue) -> Iterator[str]:
    if damaged := damaged_contents(catalogue):
        yield f"Encodings or thumbnails are missing or damaged, for {len(damaged):,} of the files. {_REPAIR}"
    for table in orphaned(catalogue):
        yield f"The catalogue's table {table} has rows of images that are gone. {_REPAIR}"
    if catalogue.get("images") != count_images(catalogue):
        yield f"The count of images is wrong. {_REPAIR}"


def _check_originals(collection: Collection) -> Iterator[str]:
    for image_id, content in originals.uploads(collection.catalogue):
        kept = collection.original(content)
        if not has_hash(kept, content) and originals.is_uploaded(collection.catalogue, content):
            yield f"The uploaded original of image {image_id}, {kept}, is missing or has changed. {_BACK_UP}"


def _check_derived(collection: Collection) -> Iterator[str]:
    names = sorted(derived.names_in_use(collection.catalogue))
    broken = [name for name in names if not is_intact(collection.derived / name)]
    for name in broken:
        yield f"The index {name} is missing or damaged. {_REPAIR}"
    piece = derived.published(collection.catalogue).get(SEGMENTS.kind)
    if piece and piece.names and not broken:
        held = [Outline.load(collection.derived / name).frame_ids for name in piece.names[1:]]
        covered = np.concatenate([np.zeros(0, np.int64), *held])
        living = contents.frame_ids(collection.catalogue)
        if (np.diff(covered) <= 0).any() or not np.isin(
            living[living <= piece.notes["last_frame_id"]], covered
        ).all():
            yield f"The indexes do not hold the catalogue's pictures, once each. {_REPAIR}"
