"""Original files: finding an image's, and storing uploads.

An upload may be the only copy, so its file is deleted only when its own image is erased.
"""

import errno
import filecmp
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.durable import entries, flush, move_into_place
from indexer.errors import Unavailable

# No upload takes this long to copy, so an older draft was left by a server that was killed.
STALE_DRAFT_S = 3600


class Stored(Protocol):
    """Any row of `files`. An upload has no folder."""

    @property
    def folder(self) -> Path | None: ...
    @property
    def path(self) -> str: ...
    @property
    def content(self) -> str: ...


class _Row(NamedTuple):
    folder: Path | None
    path: str
    content: str


def path_of(collection: Collection, image: Stored) -> Path:
    """The image's file in its folder, or else the upload's original."""
    return image.folder / image.path if image.folder else collection.original(image.content)


def files_with(collection: Collection, content: str) -> list[Path]:
    """The paths of the images with this content, including those in the trash."""
    rows = collection.catalogue.execute(
        """SELECT folders.path, files.path FROM files LEFT JOIN folders ON folders.id = folder
           WHERE content = ? AND state IN ('present', 'deleted') AND files.path IS NOT NULL""",
        [content],
    )
    return [
        path_of(collection, _Row(folder and Path(os.fsdecode(folder)), os.fsdecode(path), content))
        for folder, path in rows
    ]


def readable_file(collection: Collection, content: str, size: int) -> Path | None:
    """A file with this content that can be read now, and still has its size."""
    for file in files_with(collection, content):
        with suppress(OSError):
            if file.stat().st_size == size and os.access(file, os.R_OK):
                return file
    return None


def uploads(catalogue: Catalogue) -> list[tuple[int, str]]:
    """The id and content of every upload, including those in the trash."""
    return catalogue.execute("SELECT id, content FROM files WHERE folder IS NULL").fetchall()


def is_uploaded(catalogue: Catalogue, content: str) -> bool:
    return bool(catalogue.value("SELECT 1 FROM files WHERE content = ? AND folder IS NULL", [content]))


def kept_in(root: Path) -> list[Path]:
    return sorted(file for directory in root.glob("originals/??") for file in entries(directory))


def unknown(collection: Collection) -> list[Path]:
    """The stored uploads that belong to no image, as after an older catalogue was restored."""
    kept = kept_in(collection.root)
    known = {content for _, content in uploads(collection.catalogue)}.union(
        collection.catalogue.get("erasures") or ()
    )
    return [file for file in kept if file.name not in known]


@contextmanager
def drafted(collection: Collection, file: BinaryIO) -> Iterator[Path]:
    """A copy on the collection's disk, made before the transaction so that no writer waits for it."""
    collection.catalogue.require_writable()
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


def keep(collection: Collection, draft: Path, content: str) -> None:
    """Put a draft in place. An identical file is only touched, as Windows cannot replace one that is being read."""
    file = collection.original(content)
    if file.exists() and filecmp.cmp(draft, file, shallow=False):
        file.touch()
    else:
        move_into_place(draft, file)
        flush(collection.originals)  # its subdirectory may be new


@contextmanager
def removed_on_failure(collection: Collection, content: str) -> Iterator[None]:
    """Delete a new upload's file if the transaction within fails. One that was there before is left."""
    file = collection.original(content)
    was_there = file.exists()
    try:
        yield
    except Exception:
        if not was_there and file.exists():
            with suppress(Unavailable), collection.catalogue.writing():
                if not is_uploaded(collection.catalogue, content):
                    file.unlink(missing_ok=True)
        raise


def clear_stale_drafts(collection: Collection) -> None:
    for draft in collection.originals.glob(".draft-*"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > STALE_DRAFT_S:
                draft.unlink()


def schedule_erasure(collection: Collection, content: str) -> None:
    """Record, within a transaction, that a file is to be erased. Its time tells it from a later upload."""
    catalogue = collection.catalogue
    with suppress(FileNotFoundError):
        entry = {content: collection.original(content).stat().st_mtime_ns}
        catalogue.put("erasures", (catalogue.get("erasures") or {}) | entry)


def erase_scheduled(collection: Collection) -> None:
    """Delete the recorded files, under the write lock so that an upload of the same bytes cannot interleave."""
    catalogue = collection.catalogue
    if not catalogue.get("erasures"):
        return
    with catalogue.writing():
        still_due = {}
        for content, mtime_ns in catalogue.get("erasures").items():
            file = collection.original(content)
            try:
                if not is_uploaded(catalogue, content) and file.stat().st_mtime_ns == mtime_ns:
                    file.unlink()
            except FileNotFoundError:
                continue
            except PermissionError:  # on Windows, while it is being downloaded
                still_due[content] = mtime_ns
        catalogue.put("erasures", still_due)
