"""The boxes that HEIC, AVIF, JPEG XL and JPEG 2000 files are made of."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

# Real files have dozens. It bounds the walk through a corrupt one.
MOST_BOXES = 10_000


@dataclass(frozen=True)
class FileBox:
    """`start` and `end` are the offsets of its body, as its header states them."""

    kind: bytes
    start: int
    end: int

    def read(self, file: BinaryIO, most: int = 64 << 20) -> bytes:
        file.seek(self.start)
        return file.read(min(self.end - self.start, most))


def boxes(file: BinaryIO, start: int = 0, end: int | None = None) -> Iterator[FileBox]:
    """Those of the whole file, or those side by side between two offsets."""
    size = file.seek(0, io.SEEK_END)
    end = size if end is None else min(end, size)
    for _ in range(MOST_BOXES):
        if start + 8 > end:
            return
        file.seek(start)
        header = file.read(16)
        length, body = int.from_bytes(header[:4]), start + 8
        if length == 1:
            length, body = int.from_bytes(header[8:]), start + 16
        box = FileBox(header[4:8], body, start + length if length else end)
        if box.end < box.start:
            return
        yield box
        start = box.end


def inner_boxes(file: BinaryIO, *path: bytes) -> list[FileBox]:
    """Those inside the box that `path` leads to, if there is one."""
    found = list(boxes(file))
    for kind in path:
        outer = next((box for box in found if box.kind == kind), None)
        version_bytes = 4 if kind == b"meta" else 0
        found = list(boxes(file, outer.start + version_bytes, outer.end)) if outer else []
    return found
