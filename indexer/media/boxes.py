"""The boxes that HEIC, AVIF, JPEG XL and JPEG 2000 files are made of."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from indexer.media.errors import Damaged

# Real files have dozens. It bounds the walk through a corrupt one.
MOST_BOXES = 10_000

_PICTURE_BOXES = (b"meta", b"mdat", b"jp2c", b"jxlc", b"jxlp")


@dataclass(frozen=True)
class Box:
    """`start` and `end` are the offsets of its body, as its header states them."""

    kind: bytes
    start: int
    end: int

    def read(self, file: BinaryIO, most: int = 64 << 20) -> bytes:
        file.seek(self.start)
        return file.read(min(self.end - self.start, most))


def boxes(file: BinaryIO, start: int = 0, end: int | None = None) -> Iterator[Box]:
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
        box = Box(header[4:8], body, start + length if length else end)
        if box.end < box.start:
            return
        yield box
        start = box.end


def inner_boxes(file: BinaryIO, *path: bytes) -> list[Box]:
    """Those inside the box that `path` leads to, if there is one."""
    found = list(boxes(file))
    for kind in path:
        outer = next((box for box in found if box.kind == kind), None)
        version_bytes = 4 if kind == b"meta" else 0
        found = list(boxes(file, outer.start + version_bytes, outer.end)) if outer else []
    return found


def check_whole(file: BinaryIO) -> None:
    """libheif paints the tiles that a cut-short file lacks in green, and reports nothing."""
    size = file.seek(0, io.SEEK_END)
    ends = [box.end for box in boxes(file) if box.kind in _PICTURE_BOXES]
    # A last box may leave its length open, so the table of items is asked too.
    ends += [_end_of_items(box.read(file)) for box in inner_boxes(file, b"meta") if box.kind == b"iloc"]
    if max(ends, default=0) > size:
        raise Damaged(f"The file is cut short: it has {size:,} of its {max(ends):,} bytes.")


def colour_codes(file: BinaryIO) -> tuple[int, int] | None:
    """The primaries and transfer of the main picture. A gain map's, in the same table, must not be taken for them."""
    main = [int.from_bytes(box.read(file)[4:]) for box in inner_boxes(file, b"meta") if box.kind == b"pitm"]
    tables = [box.read(file) for box in inner_boxes(file, b"meta", b"iprp") if box.kind == b"ipma"]
    own = {index for table in tables for item, index in _associations(table) if item in main}
    for index, box in enumerate(inner_boxes(file, b"meta", b"iprp", b"ipco"), start=1):
        if index in own and box.kind == b"colr" and (colour := box.read(file, 8)).startswith(b"nclx"):
            return int.from_bytes(colour[4:6]), int.from_bytes(colour[6:8])
    return None


def without_exif(file: BinaryIO) -> BinaryIO:
    """A copy in which the EXIF item goes by another name, so that no library reads it."""
    tables = [box for box in inner_boxes(file, b"meta") if box.kind == b"iinf"]
    file.seek(0)
    data = bytearray(file.read())
    for box in tables:
        data[box.start : box.end] = data[box.start : box.end].replace(b"Exif", b"skip")
    return io.BytesIO(data)


def _associations(table: bytes) -> Iterator[tuple[int, int]]:
    """Each item, with the place of each of its properties counted from one."""
    id_size, index_size = 4 if table[0] else 2, 2 if table[3] & 1 else 1
    fields = io.BytesIO(table[8:])
    while item := fields.read(id_size):
        for _ in range(int.from_bytes(fields.read(1))):
            yield int.from_bytes(item), int.from_bytes(fields.read(index_size)) % (1 << 8 * index_size - 1)


def _end_of_items(table: bytes) -> int:
    """Where the last item ends in the file, by an ItemLocationBox of ISO/IEC 14496-12."""
    fields = io.BytesIO(table)

    def number(size: int) -> int:
        return int.from_bytes(fields.read(size))

    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, index_size = divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    end = 0
    for _ in range(min(number(id_size), len(table))):
        number(id_size)
        is_elsewhere = (number(2) & 15 if version else 0) | number(2)
        base = number(base_size)
        for _ in range(min(number(2), len(table) if length_size else 0)):
            number(index_size if version else 0)
            extent_end = base + number(offset_size) + number(length_size)
            end = end if is_elsewhere else max(end, extent_end)
    return end
