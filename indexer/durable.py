"""Putting files in place so that a crash or a power cut leaves either all of one or none of it."""

import errno
import json
import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.errors import Unavailable
from indexer.hashing import file_hash

CHECKSUMS = "checksums.json"
NEARLY_FULL_BYTES = 1 << 20
# Windows renames nothing that is open, and its virus scanner opens each new file for a moment.
RENAME_WAITS_S = (0.01, 0.03, 0.1, 0.3, 1, 2)
# What file managers, cloud drives and file systems put in a directory, besides hidden files.
_CLUTTER = {"desktop.ini", "thumbs.db", "icon\r", "$recycle.bin", "system volume information", "lost+found"}


@contextmanager
def new_directory(target: Path) -> Iterator[Path]:
    """A draft directory to fill, which becomes `target` once all of it is on disk."""
    draft = target.with_name(f".draft-{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        yield draft
        (draft / CHECKSUMS).write_text(json.dumps(_checksums(draft)))
        for file in draft.iterdir():
            flush(file)
        move_into_place(draft, target)
    except (OSError, RuntimeError) as error:  # neither numpy nor FAISS passes on why a write failed
        if shutil.disk_usage(target.parent).free < NEARLY_FULL_BYTES:
            raise Unavailable("The collection's disk is full. What was stored before is safe.") from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def is_intact(directory: Path) -> bool:
    """Whether a directory still matches the checksums that `new_directory` wrote."""
    try:
        return bool(json.loads((directory / CHECKSUMS).read_bytes()) == _checksums(directory))
    except (OSError, ValueError):
        return False


def move_into_place(draft: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    rename(draft, target)
    flush(target)
    flush(target.parent)


def rename(source: Path, target: Path) -> None:
    """Rename, replacing any file at `target`."""
    for wait_s in RENAME_WAITS_S if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(wait_s)
    source.replace(target)


def flush(path: Path) -> None:
    is_directory = path.is_dir()
    if is_directory and sys.platform == "win32":
        return  # Windows cannot open a directory
    descriptor = os.open(path, os.O_RDONLY if is_directory else os.O_RDWR)
    try:
        _sync(descriptor)
    except OSError as error:
        if not (is_directory and error.errno == errno.EINVAL):  # network drives may flush only files
            raise
    finally:
        os.close(descriptor)


def entries(directory: Path) -> list[Path]:
    """What a directory holds, if it exists, without hidden files and the systems' own."""
    return [path for path in directory.glob("[!.]*") if path.name.lower() not in _CLUTTER]


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's own cache
        import fcntl

        with suppress(OSError):  # not every file system can do more
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _checksums(directory: Path) -> dict[str, str]:
    return {path.name: file_hash(path) for path in entries(directory) if path.name != CHECKSUMS}
