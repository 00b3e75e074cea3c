"""Which of the catalogue's files are really on the disk, as they were indexed."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from indexer.hashing import file_hash
from indexer.store.collection import Collection
from indexer.store.stills import Suspect


def location(collection: Collection, file: Suspect) -> Path:
    return file.folder / file.path if file.folder else collection.original(file.content)


def on_disk(collection: Collection, files: Iterable[Suspect]) -> list[Suspect]:
    """In their order. Of several paths to one physical file, only one: without a link if there is such a one."""
    found: dict[object, Suspect] = {}
    for file in files:
        path = location(collection, file)
        with suppress(OSError):
            status = path.stat()
            if stat.S_ISREG(status.st_mode) and status.st_size == file.size and _is_same(path, status, file):
                # Uploads of the same bytes share one file, and are images of their own all the same.
                identity = (status.st_dev, status.st_ino or path, file.content) if file.folder else file.id
                if identity not in found or is_through_link(location(collection, found[identity])):
                    found[identity] = file
    return list(found.values())


def is_through_link(path: Path) -> bool:
    """Of a path in an indexed folder, whose own path has no links."""
    return Path(os.path.realpath(path)) != path


def _is_same(path: Path, status: os.stat_result, file: Suspect) -> bool:
    return file.mtime_ns in (None, status.st_mtime_ns) or file_hash(path) == file.content
