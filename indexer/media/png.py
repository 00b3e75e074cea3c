"""A PNG's metadata chunks. The libraries reach those after the pixels only by decoding them."""

import io
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO

from indexer.annotations.xmp import MOST_BYTES

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_XMP_KEY = b"XML:com.adobe.xmp"
# ImageMagick and exiftool keep other formats' blocks in hex, under these keys.
_PROFILE_KEYS = {
    b"Raw profile type exif": "exif",
    b"Raw profile type APP1": "exif",
    b"Raw profile type iptc": "iptc",
    b"Raw profile type 8bim": "iptc",
    b"Raw profile type xmp": "xmp",
}


def _chunks(file: BinaryIO, kinds: Collection[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The kind and body of each chunk of these kinds."""
    size = file.seek(0, io.SEEK_END)
    place, kind = len(SIGNATURE), b""
    while place + 8 <= size and kind != b"IEND":
        file.seek(place)
        length, kind = struct.unpack(">I4s", file.read(8))
        if not kind.isalpha():
            return
        if kind in kinds:
            yield kind, file.read(min(length, size - place))
        place += 12 + length


def metadata_blocks(file: BinaryIO) -> dict[str, bytes]:
    """Any of "exif", "xmp", "iptc", "icc_profile" and "creation_time"."""
    blocks: dict[str, bytes] = {}
    for kind, body in _chunks(file, (b"eXIf", b"iCCP", b"tEXt", b"zTXt", b"iTXt")):
        key, _, rest = body.partition(b"\0")
        with suppress(ValueError, IndexError, zlib.error):
            if kind == b"eXIf":
                blocks["exif"] = body
            elif kind == b"iCCP" and "icc_profile" not in blocks:
                blocks["icc_profile"] = _text(b"zTXt", rest)
            elif key == _XMP_KEY and "xmp" not in blocks:
                blocks["xmp"] = _text(kind, rest)
            elif key == b"Creation Time" and "creation_time" not in blocks:
                blocks["creation_time"] = _text(kind, rest)
            elif key in _PROFILE_KEYS and _PROFILE_KEYS[key] not in blocks:
                blocks[_PROFILE_KEYS[key]] = bytes.fromhex(_text(kind, rest).split(b"\n", 3)[3].decode())
    return blocks


def _text(kind: bytes, rest: bytes) -> bytes:
    if kind == b"tEXt":
        return rest
    is_packed, text = (True, rest[1:]) if kind == b"zTXt" else (bool(rest[0]), rest[2:].split(b"\0", 2)[2])
    return zlib.decompressobj().decompress(text, MOST_BYTES) if is_packed else text
