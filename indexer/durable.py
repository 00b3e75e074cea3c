"""Putting files in place so that a crash or a power cut leaves either all of one or none of it."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.errors import Unavailable
from indexer.hashing import content_hash

CHECKSUMS = "checksums.json"
NEARLY_FULL_BYTES = 1 << 20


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
    """Whether it holds just what `new_directory` put there."""
    try:
        return bool(json.loads((directory / CHECKSUMS).read_bytes()) == _checksums(directory))
    except (OSError, ValueError):
        return False


def move_into_place(draft: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)
    flush(target)
    flush(target.parent)


def flush(path: Path) -> None:
    if path.is_dir() and os.name == "nt":
        return  # Windows cannot open a directory
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _checksums(directory: Path) -> dict[str, str]:
    found = {}
    for path in directory.glob("[!.]*"):  # file managers leave hidden files of their own
        if path.name != CHECKSUMS:
            with path.open("rb") as file:
                found[path.name] = content_hash(file)
    return found
