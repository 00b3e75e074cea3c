"""Annotations from a video container's tags, under the names that FFmpeg gives them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from indexer.annotations import Annotations, camera_name, gps, split_tags, tidy_text
from indexer.annotations.dates import recorded_time

_MAKERS_PREFIX = re.compile(r"^com\.(apple\.quicktime|(samsung\.)?android)\.")
# AVCHD camcorders put the time, in decimal digits, among the first frame's user data.
_AVCHD_TIME = re.compile(rb"MDPM.(?:.{5}){0,8}?\x18(.)(...)\x19(.{4,5})", re.DOTALL)


def from_video_tags(tags: Mapping[str, str]) -> Annotations:
    plain = {_MAKERS_PREFIX.sub("", key.lower()): text for key, text in tags.items()}

    def first(*keys: str) -> str:
        return next(filter(None, map(plain.get, keys)), "")

    day = first("date", "date_recorded")
    return Annotations(
        # A bare year in `date` says less than `creation_time`.
        taken_at=recorded_time(first("creationdate")) or (recorded_time(day) if len(day) > 4 else None),
        tags=split_tags(first("keywords")),
        caption=tidy_text(first("description", "title")),
        camera=camera_name(first("make", "manufacturer"), first("model")),
        location=gps.from_video_tags(tags),
    )


def created_at(tags: Mapping[str, str]) -> str | None:
    """A last resort: it is in UTC unless the phone noted its offset, and editing resets it."""
    created = recorded_time(tags.get("creation_time", ""))
    with suppress(KeyError, ValueError):
        zone = datetime.strptime(tags["com.samsung.android.utc_offset"], "%z").tzinfo
        return datetime.fromisoformat(created or "").astimezone(zone).isoformat()
    return created


def avchd_time(head: bytes) -> str | None:
    """From the opening bytes of a transport stream."""
    found = _AVCHD_TIME.search(head)
    if not found:
        return None
    digits = (found[2] + found[3].replace(b"\0\0\3", b"\0\0")[:4]).hex()  # H.264 escapes two zero bytes
    return recorded_time(f"{digits[:8]}T{digits[8:]}")
