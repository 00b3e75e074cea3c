"""Annotations from IPTC's records, and the Photoshop resources that usually wrap them."""

import struct
from collections import defaultdict

from indexer.annotations import Annotations, legacy_text, tidy_tags, tidy_text
from indexer.annotations.dates import recorded_time

IPTC_RESOURCE, PROFILE_RESOURCE, EXIF_RESOURCE, XMP_RESOURCE = 1028, 1039, 1058, 1060

_MARKER, _APPLICATION_RECORD = 0x1C, 2
_KEYWORD, _DATE, _TIME, _CAPTION = 25, 55, 60, 120


def from_iptc(data: bytes) -> Annotations:
    if data.startswith(b"8BIM"):
        data = photoshop_resources(data).get(IPTC_RESOURCE, b"")
    fields = defaultdict(list)
    place = 0
    while place + 5 <= len(data) and data[place] == _MARKER:
        record, field, length = struct.unpack_from(">xBBH", data, place)
        place += 5 + length
        if record == _APPLICATION_RECORD:
            fields[field].append(legacy_text(data[place - length : place]))
    day, time = "".join(fields[_DATE][:1]), "".join(fields[_TIME][:1])
    return Annotations(
        taken_at=recorded_time(f"{day}T{time}") or recorded_time(day),
        tags=tidy_tags(fields[_KEYWORD]),
        caption=tidy_text(" ".join(fields[_CAPTION])),
    )


def photoshop_resources(data: bytes) -> dict[int, bytes]:
    """By their numbers. Each has a name and a body, both padded to an even length."""
    resources = {}
    place = 0
    while place + 12 <= len(data):
        number, name_length = struct.unpack_from(">4xHB", data, place)
        body = place + 6 + (name_length + 2) // 2 * 2 + 4
        length = int.from_bytes(data[body - 4 : body])
        resources[number] = data[body : body + length]
        place = body + length + length % 2
    return resources
