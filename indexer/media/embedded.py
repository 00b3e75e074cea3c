"""Finding the EXIF, XMP and IPTC in each format of image. A bad block is left out, and never costs the picture."""

import io
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import Base as Tag

from indexer.annotations import Annotations
from indexer.annotations.date_sources import DateSource, dated
from indexer.annotations.exif import EXIF_DIRECTORY, GPS_DIRECTORY, Tags, from_exif
from indexer.annotations.iptc import (
    DIGEST_RESOURCE,
    EXIF_RESOURCE,
    IPTC_RESOURCE,
    XMP_RESOURCE,
    photoshop_resources,
    reconciled,
)
from indexer.annotations.xmp import MOST_BYTES, from_xmp
from indexer.media import jpeg, png, psd
from indexer.media.boxes import boxes
from indexer.media.stills import open_image
from indexer.media.tiff_directories import directories, directory_at

# Formats with no table of contents that we read keep their metadata within this many bytes of the start.
SEARCHED_BYTES = 1 << 19

_TIFF_HEADER = re.compile(rb"II\*\0|MM\0\*")
_XMP_PACKET = re.compile(rb"<x:x[am]pmeta.*", re.DOTALL)
# In the preview of a Fujifilm or Panasonic file, or in Minolta's own block.
_RAW_EXIF = re.compile(rb"(?:Exif\0\0|\0TTW....)(?=II\*\0|MM\0\*)", re.DOTALL)
_UUIDS = {
    b"JpgTiffExif->JP2": b"Exif",
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): b"xml ",
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"): b"iptc",
}
# Such as CEST, which some screenshot tools write. The same letters can mean several zones.
_ZONE_NAME = re.compile(r" (?!GMT|UTC)[A-Z]{3,5}$")
_CAMERA_BOILERPLATE = re.compile(r".*digital camera|sony dsc|default|dcim[\\/].*|<.*>", re.IGNORECASE)


@dataclass
class _Blocks:
    """A file's metadata blocks. Filled step by step, so that what was found before a fault is kept."""

    main: Tags = field(default_factory=dict)
    photo: Tags = field(default_factory=dict)
    place: Tags = field(default_factory=dict)
    xmp: bytes = b""
    iptc: bytes = b""
    iptc_digest: bytes = b""
    png_time: str = ""

    def add_tiff(self, file: BinaryIO) -> None:
        with suppress(Exception):
            main = self.main = next(directories(file))
            self.xmp = self.xmp or main.raw(Tag.XMLPacket)
            resources = main.raw(Tag.ImageResources)
            self.iptc = self.iptc or main.raw(Tag.IPTCNAA) or resources
            self.iptc_digest = photoshop_resources(resources).get(DIGEST_RESOURCE, b"")
        with suppress(Exception):
            self.photo = directory_at(file, self.main[EXIF_DIRECTORY])
        with suppress(Exception):
            self.place = directory_at(file, self.main[GPS_DIRECTORY])

    def add(self, exif: bytes | None, xmp: bytes | None, iptc: bytes | None) -> None:
        self.xmp, self.iptc = xmp or b"", iptc or b""
        if exif and (header := _TIFF_HEADER.search(exif)):
            self.add_tiff(io.BytesIO(exif[header.start() :]))


def image_annotations(file: BinaryIO, format_: str, info: Mapping[Any, Any] | None = None) -> Annotations:
    """What an image says of itself. `info` holds the blocks that a decoder has found already, if any."""
    blocks = _Blocks()
    with suppress(Exception):  # on corrupt bytes, parsers raise nearly every kind there is
        if format_ in _FINDERS:
            _FINDERS[format_](file, blocks)
        else:
            info = open_image(file, format_).info if info is None else info
            blocks.add(info.get("exif"), info.get("xmp"), None)
    exif = _attempt(lambda: from_exif(blocks.main, blocks.photo, blocks.place))
    xmp = _attempt(lambda: from_xmp(blocks.xmp)) if blocks.xmp else Annotations()
    edited = reconciled(xmp, blocks.iptc, blocks.iptc_digest) if blocks.iptc else xmp
    captions = (it.caption for it in (edited, exif) if not _CAMERA_BOILERPLATE.fullmatch(it.caption or ""))
    rating = exif.rating if edited.rating is None else edited.rating
    merged = replace(exif.joined(edited), caption=next(filter(None, captions), None), rating=rating)
    return merged.with_dates(dated(DateSource.PNG_CREATION_TIME, _ZONE_NAME.sub("", blocks.png_time)))


def _attempt(read: Callable[[], Annotations]) -> Annotations:
    with suppress(Exception):
        return read()
    return Annotations()


def _in_jpeg(file: BinaryIO, blocks: _Blocks) -> None:
    blocks.add(*map(jpeg.metadata_blocks(file).get, ("exif", "xmp", "iptc")))


def _in_png(file: BinaryIO, blocks: _Blocks) -> None:
    found = png.metadata_blocks(file)
    blocks.add(*map(found.get, ("exif", "xmp", "iptc")))
    blocks.png_time = found.get("creation_time", b"")[:100].decode(errors="replace").strip("\0 ")


def _in_psd(file: BinaryIO, blocks: _Blocks) -> None:
    found = psd.resources(file)
    blocks.add(found.get(EXIF_RESOURCE), found.get(XMP_RESOURCE), found.get(IPTC_RESOURCE))
    blocks.iptc_digest = found.get(DIGEST_RESOURCE, b"")


def _in_tiff(file: BinaryIO, blocks: _Blocks) -> None:
    blocks.add_tiff(file)


def _in_gif(file: BinaryIO, blocks: _Blocks) -> None:
    blocks.xmp = _xmp_in(_head(file))


def _in_boxes(file: BinaryIO, blocks: _Blocks) -> None:
    found: dict[bytes, bytes] = {}
    for box in boxes(file):
        if box.kind not in (b"Exif", b"xml ", b"uuid", b"brob"):
            continue
        kind, body = box.kind, box.read(file)
        if kind == b"uuid":
            kind, body = _UUIDS.get(body[:16], kind), body[16:]
        elif kind == b"brob" and body[:4] in (b"Exif", b"xml ") and body[:4] not in found:
            import brotli

            with suppress(brotli.error):
                kind, body = body[:4], brotli.Decompressor().process(body[4:], output_buffer_limit=MOST_BYTES)
        if kind != b"xml " or b"rdf:RDF" in body:
            found.setdefault(kind, body)
    blocks.add(found.get(b"Exif"), found.get(b"xml "), found.get(b"iptc"))


def _in_raw(file: BinaryIO, blocks: _Blocks) -> None:
    blocks.add_tiff(file)
    if blocks.photo and blocks.place:
        return
    head = _head(file)
    blocks.xmp = blocks.xmp or _xmp_in(head)
    if head[4:12] == b"ftypcrx ":
        blocks.main, blocks.photo, blocks.place = (_canon_box(head, it) for it in (b"CMT1", b"CMT2", b"CMT4"))
    elif found := _RAW_EXIF.search(head):
        inner = _Blocks()
        inner.add_tiff(io.BytesIO(head[found.end() :]))
        blocks.main = blocks.main or inner.main
        blocks.photo = blocks.photo or inner.photo
        blocks.place = blocks.place or inner.place


def _canon_box(head: bytes, name: bytes) -> Tags:
    """A CR3 keeps each of EXIF's directories as a TIFF of its own."""
    tags = Image.Exif()
    if name + b"II*\0" in head:
        tags.load(head[head.index(name + b"II*\0") + len(name) :])
    return tags


def _head(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read(SEARCHED_BYTES)


def _xmp_in(data: bytes) -> bytes:
    """The XMP packet and all that follows it. The parser stops where the packet ends."""
    found = _XMP_PACKET.search(data)
    return found[0] if found else b""


_FINDERS = {
    "JPEG": _in_jpeg,
    "PNG": _in_png,
    "PSD": _in_psd,
    "TIFF": _in_tiff,
    "GIF": _in_gif,
    "JXL": _in_boxes,
    "JPEG2000": _in_boxes,
    "RAW": _in_raw,
}
