"""Changes made by hand: uploads, corrections and deletions. None of them touches a user's folder."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from indexer.annotations.file_names import date_in_name
from indexer.catalogue import contents, originals, records
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.description import FIELDS, MOST_METADATA_BYTES, Description, metadata_bytes
from indexer.encoding.encoder import Content
from indexer.errors import Conflict, NotFound, Unavailable


def add(
    collection: Collection,
    file: BinaryIO,
    name: str,
    content: Content,
    description: Description,
    replacing: bool = False,
    skip_known: bool = False,
) -> tuple[Record, bool]:
    """Keep an upload. Returns its record, and whether that is new.

    With `replacing`, it takes the place of the image that has its key. Without, sending the same bytes and
    description again finds the first record, so a retry does no harm. With `skip_known`, the same bytes are enough.
    """
    with (
        originals.drafted(collection, file) as draft,
        originals.removed_on_failure(collection, content.hash),
        editing(collection) as released,
    ):
        known = "SELECT min(id) FROM files WHERE state = 'present' AND content = ?"
        if skip_known and (known_id := collection.catalogue.value(known, [content.hash])):
            return find(collection, known_id), False
        image_id, is_new = _add(collection, draft, name, content, description, replacing, released)
        return updated_record(collection, image_id), is_new


def _add(
    collection: Collection,
    draft: Path,
    name: str,
    content: Content,
    description: Description,
    replacing: bool,
    released: list[str],
) -> tuple[int, bool]:
    catalogue, given = collection.catalogue, description.to_json()
    embedded = Description.of(content.annotations.with_dates(date_in_name(name)))
    before = _keyed(collection, description.external_id) if replacing else None
    repeat = catalogue.value(
        """SELECT id FROM files
           WHERE folder IS NULL AND state = 'present' AND content = ? AND given = ? AND corrected = '{}'""",
        [content.hash, given],
    )
    if repeat:
        return repeat, False
    if before and before.folder and before.content == content.hash:
        write_correction(collection, before.id, description.over(embedded), FIELDS)
        return before.id, False

    contents.store(catalogue, content)
    if before:
        released.append(_remove(collection, before))
    kept_id = before.id if before and not before.folder else None  # a folder's file keeps its own
    image_id = catalogue.execute(
        """INSERT INTO files (id, path, size, content, state, sidecars, annotated, given)
           VALUES (?, ?, ?, ?, 'present', '', ?, ?)""",
        [kept_id, os.fsencode(name), content.size, content.hash, embedded.to_json(), given],
    ).lastrowid
    originals.keep(collection, draft, content.hash)
    return image_id or 0, before is None


def correct(
    collection: Collection,
    image: int | str,
    description: Description,
    fields: tuple[str, ...],
    metadata_patch: Mapping[str, str | None] | None = None,
) -> Record:
    """Set the named fields of the image with this id or key. They outlast whatever its folder says.

    A `metadata_patch` sets or removes some keys, and leaves the others to follow the folder.
    """
    with editing(collection):
        image_id = find(collection, image).id
        if fields or metadata_patch:
            write_correction(collection, image_id, description, fields, metadata_patch)
        record = updated_record(collection, image_id)
        if metadata_patch and metadata_bytes(record.metadata) > MOST_METADATA_BYTES:
            raise Conflict(f"The image's metadata would pass the limit of {MOST_METADATA_BYTES:,} bytes.")
        return record


def delete_each(collection: Collection, images: Sequence[int | str], trash: bool) -> list[int | str]:
    """Delete images in one transaction. Returns those that were not found."""
    not_found = []
    with editing(collection) as released:
        for image in images:
            try:
                released.append(_remove(collection, find(collection, image), trash))
            except NotFound:
                not_found.append(image)
    return not_found


def delete(collection: Collection, image: int | str, trash: bool = False) -> None:
    """Delete an image. A folder's goes to the trash; an upload is erased unless `trash` is set."""
    with editing(collection) as released:
        released.append(_remove(collection, find(collection, image), trash))


def erase(collection: Collection, image_id: int, content: str) -> None:
    """Erase an upload for good. Call it within `editing`."""
    collection.catalogue.execute("DELETE FROM files WHERE id = ?", [image_id])
    originals.schedule_erasure(collection, content)


def find(collection: Collection, image: int | str) -> Record:
    catalogue = collection.catalogue
    return (
        records.by_id(catalogue, image)
        if isinstance(image, int)
        else records.by_external_id(catalogue, image)
    )


@contextmanager
def editing(collection: Collection) -> Iterator[list[str]]:
    """A transaction. Contents put on the list are dropped if nothing uses them."""
    released: list[str] = []
    try:
        with collection.catalogue.writing():
            yield released
            contents.release(collection.catalogue, released)
    except sqlite3.IntegrityError as error:
        raise Conflict(
            "Another image has this external_id. PUT /api/external/{external_id} replaces it."
        ) from error
    with suppress(Unavailable, OSError):  # the edit stands, and `sweep` tries again
        originals.erase_scheduled(collection)


def updated_record(collection: Collection, image_id: int) -> Record:
    """An image's record within the transaction that changed it, with its place name up to date."""
    collection.catalogue.fill_lookups()
    return find(collection, image_id)


def write_correction(
    collection: Collection,
    image_id: int,
    description: Description,
    fields: tuple[str, ...],
    metadata_patch: Mapping[str, str | None] | None = None,
) -> None:
    """Store the named fields as corrections. Call it within `editing`."""
    said = json.loads(collection.catalogue.value("SELECT corrected FROM files WHERE id = ?", [image_id]))
    new = json.loads(description.to_json(fields)) if fields else {}
    confirmed = {f"proposed_{column}" for column, value in new.items() if value is not None}
    said = {key: value for key, value in said.items() if key not in confirmed} | new
    if "metadata" in fields:
        said.pop("metadata_patch", None)
    if metadata_patch:
        said["metadata_patch"] = {**said.get("metadata_patch", {}), **metadata_patch}
    merged = json.dumps(said)
    collection.catalogue.execute("UPDATE files SET corrected = ? WHERE id = ?", [merged, image_id])


def _remove(collection: Collection, record: Record, trash: bool = False) -> str:
    if record.folder or trash:
        sql = "UPDATE files SET state = 'deleted', deleted_at = ? WHERE id = ?"
        collection.catalogue.execute(sql, [time.time(), record.id])
    else:
        erase(collection, record.id, record.content)
    return record.content


def _keyed(collection: Collection, external_id: str | None) -> Record | None:
    try:
        return find(collection, external_id or "")
    except NotFound:
        return None
