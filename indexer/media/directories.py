"""Walking the directories of anything laid out as a TIFF: its pages, camera RAW and EXIF.

tifffile was measured in its place: 120 ms to import in each worker, twice as long over 1,000 pages (42 ms
against 21), and of a book that is cut short it gives the remaining pages with no more than a logged warning.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO

from PIL.TiffImagePlugin import ImageFileDirectory_v2
from PIL.TiffTags import UNDEFINED

from indexer.media.errors import NotMedia


class Directory(ImageFileDirectory_v2):
    def raw(self, tag: int) -> bytes:
        """A tag's bytes whatever type it states, since Photoshop calls IPTC a list of 32-bit numbers."""
        if tag not in self:
            return b""
        self.tagtype[tag] = UNDEFINED
        value = self[tag]
        return b"".join(value) if isinstance(value, tuple) else bytes(value)


def directories(file: BinaryIO) -> Iterator[Directory]:
    seen = {0}
    offset = _blank_directory(file).next
    while offset not in seen:
        seen.add(offset)
        directory = directory_at(file, offset)
        if not directory and len(seen) > 2 and offset < file.seek(0, io.SEEK_END):
            return  # some writers close the chain with an empty directory
        yield directory
        offset = getattr(directory, "next", 0)


def directory_at(file: BinaryIO, offset: int) -> Directory:
    directory = _blank_directory(file)
    file.seek(offset)
    directory.load(file)
    return directory


def _blank_directory(file: BinaryIO) -> Directory:
    file.seek(0)
    header = file.read(16)
    if header[:4] == b"MM\0+":
        raise NotMedia("A BigTIFF in big-endian byte order is not read. Save it in little-endian (PC) order.")
    if header[:4] == b"II+\0":
        return Directory(header)
    if header[:2] not in (b"II", b"MM"):
        raise NotMedia("The file is not laid out as a TIFF.")
    # Olympus and Panasonic put a number of their own where TIFF has 42.
    return Directory((b"II*\0" if header[:2] == b"II" else b"MM\0*") + header[4:8])
