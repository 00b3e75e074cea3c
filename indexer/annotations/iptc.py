"""Annotations from IPTC's records, and how they are reconciled with XMP's."""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from indexer.annotations import Annotations, legacy_text, tidy_tags, tidy_text
from indexer.annotations.date_sources import DateSource, dated

IPTC_RESOURCE, PROFILE_RESOURCE, EXIF_RESOURCE, XMP_RESOURCE, DIGEST_RESOURCE = 1028, 1039, 1058, 1060, 1061

_MARKER, _APPLICATION_RECORD = 0x1C, 2
_KEYWORD, _DATE, _TIME, _CAPTION = 25, 55, 60, 120
_KEYWORD_BYTES, _CAPTION_BYTES = 64, 2000


def reconciled(xmp: Annotations, iptc: bytes, digest: bytes = b"") -> Annotations:
    """XMP and IPTC as one, by the Metadata Working Group's rule.

    Programs that write both store a `digest` of the IPTC. If that no longer fits, a program that knows only IPTC
    has edited the file since, and IPTC wins. Otherwise it only fills XMP's gaps.
    """
    if iptc.startswith(b"8BIM"):
        resources = photoshop_resources(iptc)
        iptc, digest = resources.get(IPTC_RESOURCE, b""), resources.get(DIGEST_RESOURCE, b"")
    # A TIFF pads the records to whole 32-bit numbers.
    digests = (hashlib.md5(it, usedforsecurity=False).digest() for it in (iptc, iptc.rstrip(b"\0")))
    if digest and digest not in digests:
        own = _from_records(iptc, DateSource.IPTC_EDITED_AFTER_XMP)
        keywords = _restored(own.tags, xmp.tags, _KEYWORD_BYTES)
        [caption] = _restored([own.caption or ""], [xmp.caption or ""], _CAPTION_BYTES)
        tags = tidy_tags([*keywords, *xmp.people]) if keywords else ()
        return replace(own, tags=tags, caption=caption or None).over(xmp)
    own = _from_records(iptc, DateSource.IPTC_DATE_CREATED)
    return xmp.joined(own) if xmp.tags == xmp.people else xmp.over(own)


def _restored(texts: Iterable[str], originals: Iterable[str], most_bytes: int) -> list[str]:
    """The texts, each replaced by the XMP original that it is a cut or Latin-only copy of, if there is one."""
    by_copy = {
        original.encode(encoding, "replace")[:most_bytes].decode(encoding, "ignore").rstrip(): original
        for original in originals
        for encoding in ("latin-1", "cp1252", "utf-8")
    }
    return [by_copy.get(text, text) for text in texts]


def _from_records(data: bytes, source: DateSource) -> Annotations:
    fields = defaultdict(list)
    place = 0
    while place + 5 <= len(data) and data[place] == _MARKER:
        record, field, length = struct.unpack_from(">xBBH", data, place)
        place += 5 + length
        if record == _APPLICATION_RECORD:
            fields[field].append(legacy_text(data[place - length : place]))
    day, time = "".join(fields[_DATE][:1]), "".join(fields[_TIME][:1])
    said = Annotations(tags=tidy_tags(fields[_KEYWORD]), caption=tidy_text(" ".join(fields[_CAPTION])))
    return said.with_dates(dated(source, f"{day}T{time}") or dated(source, day))


def photoshop_resources(data: bytes) -> dict[int, bytes]:
    """Photoshop's image resources, by number. Each has a name and a body, both padded to an even length."""
    resources = {}
    place = 0
    while place + 12 <= len(data):
        number, name_length = struct.unpack_from(">4xHB", data, place)
        body = place + 6 + (name_length + 2) // 2 * 2 + 4
        length = int.from_bytes(data[body - 4 : body])
        resources[number] = data[body : body + length]
        place = body + length + length % 2
    return resources
