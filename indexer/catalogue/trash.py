"""Deleted images that can be restored: a folder's for as long as its file is there, and an upload for a month."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.catalogue import contents, edits, originals
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.encoding.encoder import Content
from indexer.errors import NotFound

KEPT_FOR_S = 30 * 24 * 3600

# The plus keeps SQLite from walking the index of all paths, in place of the trash's own.
_IN_TRASH = "state = 'deleted' AND +files.path IS NOT NULL"
_RESTORED = "state = 'present', deleted_at = NULL"


@dataclass(frozen=True)
class Trashed:
    """An image in the trash. If format 1 deleted it, it has no time, and no frame until it is encoded again."""

    id: int
    folder: Path | None
    path: str
    external_id: str | None
    label: str | None
    content: str
    deleted_at: float | None
    frame_id: int | None


def page(catalogue: Catalogue, limit: int, offset: int = 0) -> list[Trashed]:
    """A page of the trash, most recently deleted first."""
    return _select(catalogue, "true ORDER BY deleted_at DESC, files.id LIMIT ? OFFSET ?", limit, offset)


def count(catalogue: Catalogue) -> int:
    return int(catalogue.value(f"SELECT count(*) FROM files WHERE {_IN_TRASH}"))


def find(catalogue: Catalogue, image_id: int) -> Trashed:
    if found := _select(catalogue, "files.id = ?", image_id):
        return found[0]
    raise NotFound(f"There is no image {image_id} in the trash.")


def restore(collection: Collection, image_id: int, encoded: Content | None = None) -> Record:
    """Restore an image with its id and corrections. One with no frame must come `encoded`."""
    catalogue = collection.catalogue
    with edits.editing(collection):
        trashed = find(catalogue, image_id)
        if encoded and encoded.hash == trashed.content:
            contents.store(catalogue, encoded)
        if not contents.has(catalogue, trashed.content):
            raise NotFound(f"The file of image {image_id} has changed. Run `lookalike index`.")
        catalogue.execute(f"UPDATE files SET {_RESTORED} WHERE id = ?", [image_id])
        return edits.updated_record(collection, image_id)


def restore_each(collection: Collection, image_ids: Sequence[int]) -> set[int]:
    """Restore images in one transaction, but for those that need encoding or whose key is taken. Returns their ids."""
    sql = f"""UPDATE OR IGNORE files SET {_RESTORED} WHERE id IN (SELECT value FROM json_each(?))
              AND {_IN_TRASH} AND content IN (SELECT hash FROM contents) RETURNING id"""
    with edits.editing(collection):
        return {image_id for (image_id,) in collection.catalogue.execute(sql, [json.dumps(list(image_ids))])}


def erase_upload(collection: Collection, image_id: int) -> bool:
    """Erase an upload that is in the trash. Returns whether there was one."""
    return _erase_uploads(collection, "files.id = ?", image_id)


def sweep(collection: Collection) -> None:
    """Erase the uploads whose time is up, and finish what a killed server left undone."""
    originals.clear_stale_drafts(collection)
    _erase_uploads(collection, "deleted_at < ?", time.time() - KEPT_FOR_S)
    originals.erase_scheduled(collection)


def _erase_uploads(collection: Collection, condition: str, parameter: float) -> bool:
    condition = f"folder IS NULL AND {condition}"
    if not _select(collection.catalogue, condition, parameter):
        return False
    with edits.editing(collection) as released:
        for it in _select(collection.catalogue, condition, parameter):
            edits.erase(collection, it.id, it.content)
            released.append(it.content)
    return bool(released)


def _select(catalogue: Catalogue, condition: str, *parameters: float) -> list[Trashed]:
    rows = catalogue.execute(
        f"""SELECT files.id, folders.path, files.path, external_id, label, files.content, deleted_at, frames.id
            FROM files LEFT JOIN folders ON folders.id = folder
            LEFT JOIN frames ON frames.content = files.content AND position = 0 WHERE {_IN_TRASH} AND {condition}""",
        parameters,
    )
    return [
        Trashed(id_, folder and Path(os.fsdecode(folder)), os.fsdecode(path), *rest)
        for id_, folder, path, *rest in rows
    ]
