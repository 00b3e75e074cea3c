"""Annotations from a video container's tags, under the names that FFmpeg gives them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from indexer.annotations import Annotations, camera_name, gps, split_tags, tidy_text
from indexer.annotations.date_sources import Date, DateSource, dated
from indexer.annotations.dates import recorded_time
from indexer.annotations.xmp import from_xmp

_MAKERS_PREFIX = re.compile(r"^com\.(apple\.quicktime|(samsung\.)?android)\.")
# AVCHD camcorders put the time, in decimal digits, among the first frame's user data.
_AVCHD_TIME = re.compile(rb"MDPM.(?:.{5}){0,8}?\x18(.)(...)\x19(.{4,5})", re.DOTALL)
_QUICKTIME_EPOCH = datetime(1904, 1, 1, tzinfo=UTC)


def from_video_tags(tags: Mapping[str, str], movie_header: bytes = b"") -> Annotations:
    """A video's annotations. `movie_header` is the body of an MP4's or MOV's `mvhd` box."""
    plain = {_MAKERS_PREFIX.sub("", key.lower()): text for key, text in tags.items()}

    def first(*keys: str) -> str:
        return next(filter(None, map(plain.get, keys)), "")

    day = first("date", "date_recorded")
    dates = dated(DateSource.VIDEO_CAPTURE, first("creationdate"))
    if len(day) > 4:  # a bare year says less than `creation_time`
        dates += dated(DateSource.VIDEO_CAPTURE, day)
    said = Annotations(
        tags=split_tags(first("keywords")),
        caption=tidy_text(first("description", "title")),
        camera=camera_name(first("make", "manufacturer"), first("model")),
        location=gps.from_video_tags(tags),
    ).with_dates(dates + _creation_time(tags, movie_header))
    with suppress(KeyError, ValueError):
        return said.joined(from_xmp(tags["xmp"].encode()))
    return said


def from_avchd(head: bytes) -> Annotations:
    """A camcorder's time, from the opening bytes of a transport stream."""
    found = _AVCHD_TIME.search(head)
    if not found:
        return Annotations()
    digits = (found[2] + found[3].replace(b"\0\0\3", b"\0\0")[:4]).hex()  # H.264 escapes two zero bytes
    return Annotations().with_dates(dated(DateSource.VIDEO_CAPTURE, f"{digits[:8]}T{digits[8:]}"))


def _creation_time(tags: Mapping[str, str], movie_header: bytes) -> tuple[Date, ...]:
    """The container's time. It should be UTC, but many cameras write their own clock, so it claims no offset."""
    text = tags.get("creation_time", "")
    # FFmpeg takes a count of seconds that ends before 1970 for Unix time, which is 66 years later.
    if movie_header.startswith(b"\0") and (seconds := int.from_bytes(movie_header[4:8])):
        stated = _QUICKTIME_EPOCH + timedelta(seconds=seconds)
        if stated.year < 1970:
            text = stated.isoformat() if stated.year > _QUICKTIME_EPOCH.year else ""
    if not (created := recorded_time(text)):
        return ()
    if "gopro" in tags.get("handler_name", "").lower():  # most write their own clock, even beside a place
        return dated(DateSource.VIDEO_CAPTURE, created[: len("YYYY-MM-DDTHH:MM:SS")])
    moment = datetime.fromisoformat(created)
    with suppress(KeyError, ValueError):
        zone = datetime.strptime(tags["com.samsung.android.utc_offset"], "%z").tzinfo
        return dated(DateSource.VIDEO_CREATION_TIME, moment.astimezone(zone).isoformat())
    return dated(DateSource.VIDEO_CREATION_TIME, moment.replace(tzinfo=None).isoformat())
