"""Taking each format of file apart, so that every byte is the picture, an exempt field or an inventory item."""

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from indexer.duplicates.inventory import (
    CAPTURE_FORMAT,
    LAYERS,
    RAW,
    TRANSPARENCY,
    Inventory,
    Item,
    bit_depth,
    fields,
)
from indexer.hashing import content_hash, file_hash
from indexer.media import jpeg
from indexer.media.boxes import boxes
from indexer.media.formats import HEAD_BYTES, VIDEO_FORMATS, format_of
from indexer.media.heif_items import Items
from indexer.media.tiff import is_camera_raw
from indexer.media.tiff_directories import directories

# A sidecar or a compressed block that is larger is listed by its hash, since parsing takes 30 times the memory.
MOST_PARSED_BYTES = 4 << 20
# Bytes that a TIFF or a HEIC may spend on headers and padding.
MOST_UNEXPLAINED_BYTES = 256

TRAILER, EXTRA_PICTURES = "data after the picture, such as a clip or a second picture", "further pictures"

_Tag = ExifTags.Base
_Reader = Callable[[bytes], Iterator[Item]]

# By a JPEG segment's marker and prefix. An MPF segment only points at the pictures that follow the first.
_JPEG_BLOCKS: dict[tuple[int, bytes], _Reader | None] = {
    (0xE0, b"JFIF\0"): None,
    (0xE0, b"JFXX\0"): None,
    (0xE1, b"Exif\0"): fields.exif,
    (0xE1, b"http://ns.adobe.com/xap/1.0/\0"): fields.xmp,
    (0xE2, b"ICC_PROFILE\0"): fields.colour_profile,
    (0xE2, b"MPF\0"): None,
    (0xED, b"Photoshop 3.0\0"): fields.photoshop,
    (0xEE, b"Adobe"): None,
    (0xFE, b""): fields.comment,
}
_PNG_PICTURE = b"IHDR PLTE IDAT IEND tRNS pHYs gAMA cHRM sRGB sBIT bKGD tIME iDOT".split()
_PNG_EXEMPT_TEXT = re.compile(rb"Software|date:(create|modify|timestamp)")
_WEBP_BLOCKS: dict[bytes, _Reader] = {
    b"EXIF": fields.exif,
    b"XMP ": fields.xmp,
    b"ICCP": fields.colour_profile,
}


@lru_cache(4096)
def file_inventory(path: Path, content: str) -> Inventory:
    """Of an image or video whose hash is `content`. Raises OSError if the drive fails."""
    with path.open("rb") as file:
        format_ = format_of(file.read(HEAD_BYTES)) or ""
        try:
            format_ = "RAW" if format_ == "TIFF" and is_camera_raw(file) else format_
            if format_ in VIDEO_FORMATS:
                from indexer.duplicates.videos import video_items  # which loads FFmpeg

                return frozenset(video_items(file, format_))
            if format_ in _FORMATS:
                file.seek(0)
                return frozenset((*_FORMATS[format_](file), *_transparency(file, format_)))
        except Exception as error:  # on corrupt bytes, parsers raise nearly every kind there is
            if isinstance(error, OSError) and error.errno:
                raise
    name = {"RAW": RAW, "PSD": LAYERS}.get(format_, "data that cannot be compared")
    return frozenset({Item(name, content)})


def sidecar_inventory(path: Path) -> Inventory:
    """Raises OSError if the drive fails."""
    suffix = path.suffix.lower()
    read = {".xmp": fields.xmp, ".json": fields.json_fields}.get(suffix)
    if read and path.stat().st_size <= MOST_PARSED_BYTES:
        return frozenset(_parsed(read, path.read_bytes()))
    return frozenset({Item(f"a {suffix} sidecar", file_hash(path))})


def _parsed(read: _Reader, block: bytes) -> list[Item]:
    try:
        return list(read(block))
    except Exception:  # a corrupt block may still be worth something to another program
        return list(fields.opaque("metadata that cannot be read", block))


def _transparency(file: BinaryIO, format_: str) -> Iterator[Item]:
    if format_ in ("PNG", "GIF", "WEBP", "TIFF", "BMP"):
        image = Image.open(file, formats=[format_])
        if image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema() != (255, 255):
            yield Item(TRANSPARENCY)


def _jpeg(file: BinaryIO) -> Iterator[Item]:
    blocks: dict[_Reader, bytes] = defaultdict(bytes)  # a long block is split over several segments
    for marker, body in jpeg.read_segments(file):
        known = next((it for it in _JPEG_BLOCKS if it[0] == marker and body.startswith(it[1])), None)
        if known and (read := _JPEG_BLOCKS[known]):
            blocks[read] += body[
                len(known[1]) + 2 * (read is fields.colour_profile) :
            ]  # which numbers its parts
        elif not known and marker >= 0xE0:
            yield from fields.opaque(f"an APP{marker - 0xE0} segment", body)
    rest = file.read()
    yield from fields.opaque(TRAILER, rest[len(jpeg.split_scans(rest)[0]) :])
    for read, block in blocks.items():
        yield from _parsed(read, block)


def _png(file: BinaryIO) -> Iterator[Item]:
    file.seek(8)
    kind = b""
    while kind != b"IEND" and (header := file.read(8)):
        kind, body = header[4:], file.read(int.from_bytes(header[:4]) + 4)[:-4]
        if kind == b"IHDR":
            yield from bit_depth(body[8])
        elif kind == b"eXIf":
            yield from _parsed(fields.exif, body)
        elif kind in (b"iCCP", b"tEXt", b"zTXt", b"iTXt"):
            yield from _png_text(kind, body)
        elif kind not in _PNG_PICTURE:
            yield from fields.opaque(f"a {kind.decode()} chunk", body)
    yield from fields.opaque(TRAILER, file.read())


def _png_text(kind: bytes, body: bytes) -> Iterator[Item]:
    key, _, text = body.partition(b"\0")
    if kind != b"tEXt":
        is_packed, text = (text[0], text[2:].split(b"\0", 2)[2]) if kind == b"iTXt" else (True, text[1:])
        text = zlib.decompressobj().decompress(text, MOST_PARSED_BYTES) if is_packed else text
    if len(text) >= MOST_PARSED_BYTES:
        yield from fields.opaque("a long text", body)
    elif kind == b"iCCP" or key == b"XML:com.adobe.xmp":
        yield from _parsed(fields.colour_profile if kind == b"iCCP" else fields.xmp, text)
    elif not _PNG_EXEMPT_TEXT.fullmatch(key):
        yield from fields.opaque(f"the text {key.decode('latin-1')}", text)


def _webp(file: BinaryIO) -> Iterator[Item]:
    end = 8 + int.from_bytes(file.read(12)[4:8], "little")
    while file.tell() < end and (header := file.read(8)):
        kind, length = header[:4], int.from_bytes(header[4:], "little")
        body = file.read(length + length % 2)[:length]
        if kind in _WEBP_BLOCKS:
            yield from _parsed(_WEBP_BLOCKS[kind], body)
        elif kind not in (b"VP8 ", b"VP8L", b"VP8X", b"ALPH"):
            yield from fields.opaque(f"a {kind.decode()} chunk", body)
    yield from fields.opaque(TRAILER, file.read())


def _gif(file: BinaryIO) -> Iterator[Item]:
    def skip_palette(flags: int) -> None:
        file.seek(3 << (flags & 7) + 1 if flags & 0x80 else 0, io.SEEK_CUR)

    def sub_blocks() -> bytes:
        return b"".join(iter(lambda: file.read(int.from_bytes(file.read(1))), b""))

    skip_palette(file.read(13)[10])
    while (introducer := file.read(1)) in (b"!", b","):
        if introducer == b",":
            skip_palette(file.read(9)[8])
            file.read(1)
            sub_blocks()
        else:
            label, body = file.read(1), sub_blocks()
            yield from (
                () if label == b"\xf9" else fields.comment(body)
            )  # that one holds the transparent colour
    yield from fields.opaque(TRAILER, file.read())


def _bmp(file: BinaryIO) -> Iterator[Item]:
    file.seek(int.from_bytes(file.read(6)[2:], "little"))
    yield from fields.opaque(TRAILER, file.read())


def _tiff(file: BinaryIO) -> Iterator[Item]:
    counted = _CountingReader(file.read())
    first, *others = directories(counted)
    if _Tag.SubIFDs in first or any(not it.get(_Tag.NewSubfileType, 0) & 1 for it in others):
        raise ValueError("It has pictures that are not thumbnails.")
    yield from bit_depth(max(first.get(_Tag.BitsPerSample, (1,))))
    if first.get(_Tag.SamplesPerPixel, 1) > 3 and first.get(_Tag.ExtraSamples) not in ((1,), (2,)):
        yield Item("more channels than red, green and blue", first[_Tag.SamplesPerPixel])
    yield from fields.tiff_directory(counted, first)
    pixels = sum(sum(it.get(_Tag.StripByteCounts) or it[_Tag.TileByteCounts]) for it in (first, *others))
    yield from _unexplained(file, pixels + counted.bytes_read)


class _CountingReader(io.BytesIO):
    bytes_read = 0

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.bytes_read += len(data)
        return data


def _heif(file: BinaryIO) -> Iterator[Item]:
    """AVIF too. A depth map, a gain map, an alpha plane and a burst's other shots are items beside the primary."""
    items = Items(file)
    picture = {items.primary, *items.sources(items.primary)}
    if any(items.kind(it) == b"hvc1" for it in picture):
        yield Item(CAPTURE_FORMAT)
    for kind, body in (it for part in picture for it in items.properties(part, b"pixi", b"colr")):
        if kind == b"pixi":
            yield from bit_depth(max(body[5:]))
        elif not body.startswith(b"nclx"):
            yield from _parsed(fields.colour_profile, body[4:])
    explained = sum(box.end - box.start for box in boxes(file) if box.kind != b"mdat")
    for item in items.ids():
        data, read = items.data(item), {b"Exif": fields.exif, b"mime": fields.xmp}.get(items.kind(item))
        explained += len(data)
        if read:
            yield from _parsed(read, data)
        elif item not in picture and items.primary not in items.sources(item, b"thmb"):
            yield from fields.opaque(EXTRA_PICTURES, data)
    for box in boxes(file):
        if box.kind not in (b"ftyp", b"meta", b"mdat"):
            yield from fields.opaque(TRAILER, box.read(file, box.end - box.start))
    yield from _unexplained(file, explained)


def _unexplained(file: BinaryIO, explained_bytes: int) -> Iterator[Item]:
    """In a format of tables and offsets, bytes that no table points to show only in the file's size."""
    if file.seek(0, io.SEEK_END) > explained_bytes + MOST_UNEXPLAINED_BYTES:
        yield Item(TRAILER, content_hash(file))


_FORMATS = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WEBP": _webp,
    "GIF": _gif,
    "BMP": _bmp,
    "TIFF": _tiff,
    "HEIF": _heif,
    "AVIF": _heif,
}
