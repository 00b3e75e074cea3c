"""Verifying a collection, from the catalogue's pages to what is derived from it. It changes nothing."""

import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.durable import is_intact
from indexer.hashing import content_hash
from indexer.indexes.derived import Published
from indexer.names import readable
from indexer.store import contents
from indexer.store.catalogue import Catalogue
from indexer.store.collection import Collection
from indexer.sync.identity import known_rows

_REPAIR = "`lookalike check --repair` mends that."
_RESTORE = "Restore it from a backup."


@dataclass(frozen=True)
class Diagnosis:
    """Only `problems` make a collection unsound."""

    images: int
    problems: list[str]
    failed: dict[str, str]
    """Why each file that could not be indexed could not be."""
    absent: int
    """Images whose file is not in its folder just now."""
    leftovers: int
    """Files that an interrupted run left behind."""


def check(collection: Collection) -> Diagnosis:
    catalogue = collection.catalogue
    if damage := catalogue_damage(catalogue):
        return Diagnosis(0, [damage], {}, 0, 0)
    with collection.lock("publish"), catalogue.reading():
        problems = [*_of_model(collection), *_of_contents(catalogue), *_of_derived(collection)]
        present = known_rows(catalogue, "state = 'present'")
        failed = catalogue.execute(
            """SELECT folders.path, files.path, failure FROM files LEFT JOIN folders ON folders.id = folder
               WHERE state = 'failed' ORDER BY 1, 2"""
        ).fetchall()
        left_behind = len(leftovers(collection))
        images = count_images(catalogue)
    return Diagnosis(
        images,
        [*problems, *_of_originals(collection)],
        {readable(Path(os.fsdecode(folder or b""), os.fsdecode(path))): why for folder, path, why in failed},
        sum(not os.path.lexists(row.folder / (row.path or "")) for row in present),
        left_behind,
    )


def catalogue_damage(catalogue: Catalogue) -> str | None:
    try:
        verdict = catalogue.value("PRAGMA integrity_check(1)")
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict == "ok":
        return None
    return f"The catalogue is damaged ({verdict.splitlines()[-1]}). {_RESTORE}"


def damaged_contents(catalogue: Catalogue) -> set[str]:
    """The hashes of present files whose frames, encodings or thumbnails are missing or malformed."""
    frameless = """SELECT content FROM files WHERE state = 'present'
                   AND NOT EXISTS (SELECT 1 FROM frames WHERE frames.content = files.content)"""
    damaged = {row[0] for row in catalogue.execute(frameless)}
    frame_ids = catalogue.execute(
        """SELECT id, content, substr(jpeg, -2) = x'FFD9', length(features) FROM frames
           LEFT JOIN thumbnails ON thumbnails.frame = id LEFT JOIN encodings ON encodings.frame = id"""
    )
    usual = catalogue.value(
        "SELECT length(features) FROM encodings GROUP BY 1 ORDER BY count(*) DESC, 1 DESC"
    )
    for frame_id, content, has_thumbnail, length in frame_ids:
        if not (has_thumbnail and length and length == usual and _decodes(catalogue, frame_id)):
            damaged.add(content)
    return damaged


def count_images(catalogue: Catalogue) -> int:
    return int(catalogue.value("SELECT count(*) FROM files WHERE state = 'present'"))


def leftovers(collection: Collection) -> list[Path]:
    """Abandoned drafts and pieces. The caller holds the publish lock."""
    in_use = Published.read(collection.catalogue).names
    unnamed = [path for path in collection.derived.glob("*") if path.name not in in_use]
    return [*collection.root.glob(".draft-*"), *unnamed]


def _of_model(collection: Collection) -> Iterator[str]:
    if not is_intact(collection.model):
        yield f"The model in {collection.model} is missing or has changed. {_RESTORE}"


def _of_contents(catalogue: Catalogue) -> Iterator[str]:
    if damaged := damaged_contents(catalogue):
        yield f"Encodings or thumbnails are missing or damaged, for {len(damaged):,} of the files. {_REPAIR}"
    if catalogue.get("images") != count_images(catalogue):
        yield f"The count of images is wrong. {_REPAIR}"


def _of_originals(collection: Collection) -> Iterator[str]:
    catalogue = collection.catalogue
    uploads = "SELECT id, content FROM files WHERE folder IS NULL AND state = 'present'"
    for image_id, content in catalogue.execute(uploads).fetchall():
        kept = collection.original(content)
        if _hash_of(kept) != content and catalogue.value(f"{uploads} AND content = ?", [content]):  # still
            yield f"The uploaded original of image {image_id}, {kept}, is missing or has changed. {_RESTORE}"


def _of_derived(collection: Collection) -> Iterator[str]:
    published = Published.read(collection.catalogue)
    broken = [name for name in sorted(published.names) if not is_intact(collection.derived / name)]
    for name in broken:
        yield f"The index {name} is missing or damaged. {_REPAIR}"
    if not broken:
        held = [np.load(collection.derived / name / "frames.npy") for name in published.segments]
        covered = np.concatenate([np.zeros(0, np.int64), *held])
        living = contents.frame_ids(collection.catalogue)
        if (np.diff(covered) <= 0).any() or not np.isin(
            living[living <= published.last_frame_id], covered
        ).all():
            yield f"The indexes do not hold the catalogue's pictures, once each. {_REPAIR}"


def _decodes(catalogue: Catalogue, frame_id: int) -> bool:
    try:
        features = [it.appearance.features for _, it in contents.encodings(catalogue, np.array([frame_id]))]
    except (ValueError, TypeError):
        return False
    return bool(np.isfinite(features).all())


def _hash_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return content_hash(file)
    except OSError:
        return None
