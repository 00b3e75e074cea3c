"""Where a content's bytes can be read again."""

import os
from contextlib import suppress
from pathlib import Path

from indexer.catalogue.collection import Collection


def files_with(collection: Collection, content: str) -> list[Path]:
    """Where the images with these bytes should be, those in the trash included."""
    places = collection.catalogue.execute(
        """SELECT folders.path, files.path FROM files LEFT JOIN folders ON folders.id = folder
           WHERE content = ? AND state IN ('present', 'deleted') AND files.path IS NOT NULL""",
        [content],
    )
    return [
        Path(os.fsdecode(folder), os.fsdecode(path)) if folder else collection.original(content)
        for folder, path in places
    ]


def file_at_hand(collection: Collection, content: str, size: int) -> Path | None:
    """One of them that is there, with the size that it had."""
    for file in files_with(collection, content):
        with suppress(OSError):
            if file.stat().st_size == size and os.access(file, os.R_OK):
                return file
    return None
