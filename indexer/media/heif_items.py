"""The table of contents of a HEIC or AVIF file (ISO/IEC 23008-12): its items, their properties and their data."""

import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from indexer.media.boxes import FileBox, boxes, inner_boxes
from indexer.media.errors import Damaged

# A 200-megapixel photo has a few thousand. It bounds what a corrupt table can make of itself.
MOST_ENTRIES = 100_000

_IN_FILE, _IN_TABLE = 0, 1  # where an extent's offset counts from


@dataclass(frozen=True)
class ColourCodes:
    """A colour space, by the code numbers of ITU-T H.273."""

    primaries: int
    transfer: int
    matrix: int
    is_full_range: bool


@dataclass(frozen=True)
class _Extent:
    origin: int | None
    """None if it is in another file."""
    start: int
    end: int


class Items:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._tables = {box.kind: box for box in reversed(inner_boxes(file, b"meta"))}
        self.primary = int.from_bytes(self._table(b"pitm")[4:])
        self._extents: dict[int, list[_Extent]] = defaultdict(list)
        for item, extent in islice(_extents(self._table(b"iloc")), MOST_ENTRIES):
            self._extents[item].append(extent)
        self._properties: dict[int, list[FileBox]] = defaultdict(list)
        properties = dict(enumerate(inner_boxes(file, b"meta", b"iprp", b"ipco"), start=1))
        for table in (box for box in inner_boxes(file, b"meta", b"iprp") if box.kind == b"ipma"):
            for item, index in islice(_associations(table.read(file)), MOST_ENTRIES):
                self._properties[item] += [properties[index]] if index in properties else []

    def check_whole(self) -> None:
        """Raise Damaged if the file is cut short. libheif would paint the missing tiles green, and report nothing."""
        size = self._file.seek(0, io.SEEK_END)
        ends = [box.end for box in boxes(self._file) if box.kind in (b"meta", b"mdat")]
        # A last box may leave its length open, so the items are asked too.
        ends += [it.end for extents in self._extents.values() for it in extents if it.origin == _IN_FILE]
        if max(ends, default=0) > size:
            raise Damaged(f"The file is cut short: it has {size:,} of its {max(ends):,} bytes.")

    def properties(self, item: int, *kinds: bytes) -> list[tuple[bytes, bytes]]:
        """The kind and body of each, in the order in which they apply."""
        return [(box.kind, box.read(self._file)) for box in self._properties[item] if box.kind in kinds]

    def colour_codes(self, item: int) -> ColourCodes | None:
        for _, body in self.properties(item, b"colr"):
            if body.startswith(b"nclx"):
                codes = (int.from_bytes(body[at : at + 2]) for at in (4, 6, 8))
                return ColourCodes(next(codes), next(codes), next(codes), body[10:11] >= b"\x80")
        return None

    def kind(self, item: int) -> bytes:
        """Such as b"hvc1" or b"grid"."""
        if table := self._tables.get(b"iinf"):
            count_size = 4 if table.read(self._file, 1) != b"\0" else 2
            for box in boxes(self._file, table.start + 4 + count_size, table.end):
                entry = box.read(self._file, 16)
                id_end = 8 if entry[:1] == b"\3" else 6
                if int.from_bytes(entry[4:id_end]) == item:
                    return entry[id_end + 2 : id_end + 6]
        return b""

    def ids(self) -> list[int]:
        return list(self._extents)

    def sources(self, item: int, reference: bytes = b"dimg") -> list[int]:
        """The items that it is derived from: a grid's tiles, row by row. With b"thmb", what it is a thumbnail of."""
        if table := self._tables.get(b"iref"):
            size = 4 if table.read(self._file, 1) != b"\0" else 2
            for box in boxes(self._file, table.start + 4, table.end):
                if box.kind == reference and int.from_bytes((body := box.read(self._file))[:size]) == item:
                    return [int.from_bytes(body[at : at + size]) for at in range(size + 2, len(body), size)]
        return []

    def data(self, item: int) -> bytes:
        """The item's bytes. Empty if they are in another file, or in several pieces, as no camera writes them."""
        match self._extents[item]:
            case [extent] if extent.origin == _IN_FILE:
                return FileBox(b"mdat", extent.start, extent.end).read(self._file)
            case [extent] if extent.origin == _IN_TABLE:
                return self._table(b"idat")[extent.start : extent.end]
        return b""

    def _table(self, kind: bytes) -> bytes:
        return self._tables[kind].read(self._file) if kind in self._tables else b""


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
    flags = int.from_bytes(table[:4])
    id_size, index_size = 4 if flags >> 24 else 2, 2 if flags & 1 else 1
    fields = io.BytesIO(table[8:])
    while item := fields.read(id_size):
        for _ in range(int.from_bytes(fields.read(1))):
            yield int.from_bytes(item), int.from_bytes(fields.read(index_size)) % (1 << 8 * index_size - 1)


def _extents(table: bytes) -> Iterator[tuple[int, _Extent]]:
    """Each item's, by an ItemLocationBox of ISO/IEC 14496-12."""
    fields = io.BytesIO(table)

    def number(size: int) -> int:
        return int.from_bytes(fields.read(size))

    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, index_size = divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(min(number(id_size), len(table))):
        item, origin = number(id_size), number(2) & 15 if version else _IN_FILE
        is_elsewhere, base = number(2), number(base_size)
        for _ in range(min(number(2), len(table) - fields.tell() if length_size else 0)):
            number(index_size if version else 0)
            start = base + number(offset_size)
            yield item, _Extent(None if is_elsewhere else origin, start, start + number(length_size))
