"""The hash that identifies a file's content."""

import hashlib
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO, cast


def content_hash(file: BinaryIO) -> str:
    """SHA-256, in hex."""
    file.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return content_hash(file)


def has_hash(path: Path, expected: str) -> bool:
    """False, too, if the file cannot be read."""
    try:
        return file_hash(path) == expected
    except OSError:
        return False
