"""Walking the directories of anything laid out as a TIFF: its pages, camera RAW and EXIF."""

import io
from collections.abc import Iterator
from typing import BinaryIO, Literal

from PIL.TiffImagePlugin import ImageFileDirectory_v2
from PIL.TiffTags import ASCII, UNDEFINED

from indexer.media.errors import NotMedia

_UTF_8 = 129  # Exif 3.0's type of text


class Directory(ImageFileDirectory_v2):
    # Pillow skips the tags whose type it has no loader for.
    _load_dispatch = ImageFileDirectory_v2._load_dispatch | {
        _UTF_8: ImageFileDirectory_v2._load_dispatch[ASCII]
    }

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


def isolating_patches(file: BinaryIO, directory: Directory) -> dict[int, bytes]:
    """Bytes, by their offset, with which the file reads as if it had this one directory."""
    file.seek(0)
    header, start = file.read(4), directory.offset or 0
    order: Literal["little", "big"] = "little" if header.startswith(b"II") else "big"
    pointer_bytes, count_bytes, entry_bytes = (8, 8, 20) if header == b"II+\0" else (4, 2, 12)
    file.seek(start)
    end = start + count_bytes + entry_bytes * int.from_bytes(file.read(count_bytes), order)
    return {pointer_bytes: start.to_bytes(pointer_bytes, order), end: bytes(pointer_bytes)}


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
