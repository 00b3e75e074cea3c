"""Changes made by hand: uploads, corrections and deletions. None of them touches a user's folder."""

import errno
import json
import os
import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from indexer.description import FIELDS, Description
from indexer.durable import flush, move_into_place
from indexer.encoding.encoder import Content
from indexer.errors import Conflict, NotFound, Unavailable
from indexer.store import contents, records
from indexer.store.catalogue import Catalogue
from indexer.store.collection import Collection
from indexer.store.records import Record

# No upload takes this long to copy, so an older draft was left by a server that was killed.
STALE_DRAFT_S = 3600


def original(collection: Collection, record: Record) -> Path:
    return record.folder / record.path if record.folder else collection.original(record.content)


def add(
    collection: Collection,
    file: BinaryIO,
    name: str,
    content: Content,
    description: Description,
    replacing: bool = False,
) -> tuple[Record, bool]:
    """Keep an upload. Returns its record, and whether that is new.

    With `replacing`, it takes the place of the image that has its key. Without, sending the same bytes and
    description again finds the first record, so a retry does no harm.
    """
    with _drafted(collection, file) as draft, _editing(collection) as released:
        image_id, is_new = _add(collection, draft, name, content, description, replacing, released)
        return _as_it_stands(collection, image_id), is_new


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
    embedded = Description.of(content.annotations)
    before = _keyed(collection, description.external_id) if replacing else None
    repeat = catalogue.value(
        "SELECT id FROM files WHERE folder IS NULL AND content = ? AND given = ? AND corrected = '{}'",
        [content.hash, given],
    )
    if repeat:
        return repeat, False
    if before and before.folder and before.content == content.hash:
        _correct(collection, before.id, description.over(embedded), FIELDS)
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
    move_into_place(draft, collection.original(content.hash))  # last, so that a refusal leaves no file
    flush(collection.originals)  # its subdirectory may be new
    return image_id or 0, before is None


def correct(
    collection: Collection, image: int | str, description: Description, fields: tuple[str, ...]
) -> Record:
    """Set the named fields of the image with this id or key. They outlast whatever its folder says."""
    with _editing(collection):
        image_id = find(collection, image).id
        if fields:
            _correct(collection, image_id, description, fields)
        return _as_it_stands(collection, image_id)


def delete(collection: Collection, image: int | str) -> None:
    with _editing(collection) as released:
        released.append(_remove(collection, find(collection, image)))


def find(collection: Collection, image: int | str) -> Record:
    catalogue = collection.catalogue
    return (
        records.by_id(catalogue, image)
        if isinstance(image, int)
        else records.by_external_id(catalogue, image)
    )


def uploads(catalogue: Catalogue) -> list[tuple[int, str]]:
    """The id and content of each."""
    return catalogue.execute(
        "SELECT id, content FROM files WHERE folder IS NULL AND state = 'present'"
    ).fetchall()


def is_uploaded(catalogue: Catalogue, content: str) -> bool:
    return bool(catalogue.value("SELECT 1 FROM files WHERE content = ? AND folder IS NULL", [content]))


def sweep(collection: Collection) -> None:
    """Finish what a killed server left among the originals: its drafts, and the erasures that it had promised.

    An original that the catalogue does not know stays. The catalogue may be an older one, from a backup.
    """
    for draft in collection.originals.glob(".draft-*"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > STALE_DRAFT_S:
                draft.unlink()
    _erase_promised(collection)


def _promise_erasure(collection: Collection, content: str) -> None:
    """Within a transaction. The file's time tells it from a later upload of the same bytes."""
    catalogue = collection.catalogue
    with suppress(FileNotFoundError):
        promise = {content: collection.original(content).stat().st_mtime_ns}
        catalogue.put("erasures", (catalogue.get("erasures") or {}) | promise)


def _erase_promised(collection: Collection) -> None:
    """Under the write lock, so that an upload of the same bytes cannot slip in between."""
    catalogue = collection.catalogue
    if not catalogue.get("erasures"):
        return
    with catalogue.writing():
        for content, mtime_ns in catalogue.get("erasures").items():
            in_use = is_uploaded(catalogue, content)
            with suppress(FileNotFoundError):
                if not in_use and collection.original(content).stat().st_mtime_ns == mtime_ns:
                    collection.original(content).unlink()
        catalogue.put("erasures", {})


@contextmanager
def _editing(collection: Collection) -> Iterator[list[str]]:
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
        _erase_promised(collection)


@contextmanager
def _drafted(collection: Collection, file: BinaryIO) -> Iterator[Path]:
    """A copy on the collection's disk, made before the transaction so that no writer waits for it."""
    draft = collection.originals / f".draft-{uuid.uuid4().hex}"
    try:
        draft.parent.mkdir(exist_ok=True)
        file.seek(0)
        with draft.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        flush(draft)
        yield draft
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise Unavailable("The collection's disk is full. The upload was not kept.") from error
    finally:
        draft.unlink(missing_ok=True)


def _as_it_stands(collection: Collection, image_id: int) -> Record:
    """Within a transaction, whose end would be too late to name its place."""
    collection.catalogue.fill_lookups()
    return find(collection, image_id)


def _correct(
    collection: Collection, image_id: int, description: Description, fields: tuple[str, ...]
) -> None:
    earlier = json.loads(collection.catalogue.value("SELECT corrected FROM files WHERE id = ?", [image_id]))
    merged = json.dumps(earlier | json.loads(description.to_json(fields)))
    collection.catalogue.execute("UPDATE files SET corrected = ? WHERE id = ?", [merged, image_id])


def _remove(collection: Collection, record: Record) -> str:
    forgotten = "given = '{}', corrected = '{}', annotated = '{}', sidecars = NULL"
    action = f"UPDATE files SET state = 'deleted', {forgotten}" if record.folder else "DELETE FROM files"
    collection.catalogue.execute(f"{action} WHERE id = ?", [record.id])
    if not record.folder:
        _promise_erasure(collection, record.content)
    return record.content


def _keyed(collection: Collection, external_id: str | None) -> Record | None:
    try:
        return find(collection, external_id or "")
    except NotFound:
        return None
