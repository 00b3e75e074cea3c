"""A JPEG's segments, and a second try at one that Pillow refuses for a reason other than its pixels."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from PIL import Image

from indexer.media.errors import Damaged, TooLarge, Unsupported
from indexer.media.picture import View, check_size

# Real files have dozens. It bounds the walk through a corrupt one.
MOST_SEGMENTS = 10_000
# Encoders write about ten.
MOST_SCANS = 500

_SCAN, _END, _ADOBE = 0xDA, 0xD9, 0xEE
_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_HIERARCHICAL_FRAMES = (0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF)
_TABLES = (b"\xff\xc4", b"\xff\xcc", b"\xff\xdb", b"\xff\xdd")
_SCAN_HEADER = re.compile(rb"\xff\xda\0([\x08\x0a\x0c\x0e])")  # its length, for one to four channels
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # within a scan, these others are data and restarts
# A block's name, marker and prefix, and the bytes that number its parts.
_BLOCKS = (
    ("exif", 0xE1, b"Exif\0\0", 0),
    ("xmp", 0xE1, b"http://ns.adobe.com/xap/1.0/\0", 0),
    ("icc_profile", 0xE2, b"ICC_PROFILE\0", 2),
    ("iptc", 0xED, b"Photoshop 3.0\0", 0),
)
# libjpeg reads this far ahead of the last block that it decodes.
_LOOKAHEAD = 8


def metadata_blocks(file: BinaryIO) -> dict[str, bytes]:
    """Any of "exif", "xmp", "iptc" and "icc_profile"."""
    parts: dict[str, list[bytes]] = {}
    for marker, body in read_segments(file):
        for name, its_marker, prefix, numbering in _BLOCKS:
            if marker == its_marker and body.startswith(prefix):
                parts.setdefault(name, []).append(body[len(prefix) + numbering :])
    return {name: b"".join(found) for name, found in parts.items()}


def check_scans(file: BinaryIO) -> None:
    """Refuse too many progressive scans: each passes over the whole picture, however few bytes it has."""
    file.seek(0)
    if len(_SCAN_HEADER.findall(file.read())) > MOST_SCANS:
        raise TooLarge(f"The JPEG has more than the limit of {MOST_SCANS} progressive scans.")


def mended(file: BinaryIO, view: View) -> Image.Image:
    """Opened without its metadata's segments, and without what follows its scans. Damaged if those are not whole."""
    segments = list(read_segments(file))
    frame = next(((marker, body) for marker, body in segments if marker in _FRAMES), None)
    if frame is None or segments[-1][0] != _SCAN:
        raise Damaged("The JPEG is damaged or cut short: its header is not whole.")
    if frame[1][0] == 12 or frame[0] in _HIERARCHICAL_FRAMES:
        raise Unsupported(f"A {'12-bit' if frame[1][0] == 12 else 'hierarchical'} JPEG")
    data = b"\xff\xd8" + b"".join(
        bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body
        for marker, body in segments
        if marker < 0xE0 or marker == _ADOBE
    )
    scans, later_headers = split_scans(file.read())
    check_scans(file)
    data += scans
    if not later_headers and frame[0] != 0xC2:
        data += bytes(_LOOKAHEAD)  # with no end marker, Pillow fails unless every row can be decoded
    elif scans.endswith(b"\xff\xd9") or _is_whole(data, [segments[-1][1], *later_headers], view):
        data += b"\xff\xd9"
    else:
        raise Damaged("The JPEG is cut short: its last scans are missing.")
    image = _open(data)
    image.info.update(metadata_blocks(file))
    return image


def read_segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """The marker and body of each, up to the first scan's header. Leaves the file at that scan's data."""
    file.seek(2)
    for _ in range(MOST_SEGMENTS):
        header = file.read(4)
        if len(header) < 4:
            return
        if not _MARKER.match(header):
            file.seek(-3, io.SEEK_CUR)  # padding
            continue
        yield header[1], file.read(max(0, int.from_bytes(header[2:]) - 2))
        if header[1] == _SCAN:
            return


def split_scans(data: bytes) -> tuple[bytes, list[bytes]]:
    """`data` up to its end marker, or else to the end of its last scan; and the later scans' headers."""
    headers: list[bytes] = []
    start = 0
    while found := _MARKER.search(data, start):
        if found[0][1] == _END:
            return data[: found.end()], headers
        place = found.start()
        while data[place : place + 2] in _TABLES:
            place += 2 + int.from_bytes(data[place + 2 : place + 4])
        if not (header := _SCAN_HEADER.match(data, place)):
            return data[: found.start()], headers
        start = header.end() + header[1][0] - 2
        headers.append(data[header.end() : start])
    return data, headers


def _is_whole(data: bytes, headers: list[bytes], view: View) -> bool:
    """Whether the scans give every coefficient to its last bit, and the last of them needs no further bytes."""
    image = _open(data)
    check_size(image.size)
    view.claim(2 * image.width * image.height)
    # A header holds the count of channels, and ends with the first and last coefficient and the bits left out.
    finished = sum(it[0] * (it[-2] - it[-3] + 1) for it in headers if len(it) > 3 and not it[-1] & 15)
    if finished < 64 * len(image.getbands()):
        return False
    one, other = (hash(_open(data + filler * 512 + b"\xff\xd9").tobytes()) for filler in (b"\x15", b"\xa6"))
    return one == other


def _open(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=["JPEG"])
