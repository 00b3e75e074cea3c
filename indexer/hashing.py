"""The name of a file's content."""

import hashlib
from typing import BinaryIO


def content_hash(file: BinaryIO) -> str:
    """SHA-256, in hex. Leaves the file at its end."""
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()
