"""The name of a file's content."""

import hashlib
from io import BufferedIOBase
from typing import BinaryIO, cast


def content_hash(file: BinaryIO) -> str:
    """SHA-256, in hex."""
    file.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()
