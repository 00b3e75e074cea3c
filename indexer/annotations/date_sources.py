"""Choosing when a picture was taken, among the dates that its file, sidecars and name give."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum, auto

from indexer.annotations.dates import recorded_time
from models.location import Location

# No clock on Earth is further behind or ahead of UTC. The hour to spare is for the length of a video.
_LEAST_OFFSET, _MOST_OFFSET = timedelta(hours=-13), timedelta(hours=15)
# By the number of digits in a date that stops early, how much of YYYY-MM-DDTHH:MM:SS it states.
_STATED_LENGTHS = {4: len("YYYY"), 6: len("YYYY-MM"), 8: len("YYYY-MM-DD"), 12: len("YYYY-MM-DDTHH:MM")}


class DateSource(IntEnum):
    """Where a date was read, best first. EXIF, XMP and IPTC are in the Metadata Working Group's order."""

    # When the picture was taken
    SIDECAR_DATE_TIME_ORIGINAL = auto()
    SIDECAR_DATE_CREATED = auto()
    EXIF_DATE_TIME_ORIGINAL = auto()
    VIDEO_CAPTURE = auto()
    IPTC_EDITED_AFTER_XMP = auto()
    XMP_DATE_CREATED = auto()
    IPTC_DATE_CREATED = auto()
    XMP_DATE_TIME_ORIGINAL = auto()
    # When its file was made, which for a print is the day of scanning
    SIDECAR_CREATE_DATE = auto()
    EXIF_DIGITIZED = auto()
    XMP_CREATE_DATE = auto()
    PNG_CREATION_TIME = auto()
    VIDEO_CREATION_TIME = auto()
    # What others have noted of it
    GOOGLE_PHOTOS = auto()
    ICLOUD = auto()
    FILE_NAME = auto()
    GOOGLE_UPLOAD = auto()


_IN_UTC = (
    DateSource.VIDEO_CREATION_TIME,
    DateSource.GOOGLE_PHOTOS,
    DateSource.ICLOUD,
    DateSource.GOOGLE_UPLOAD,
)


@dataclass(frozen=True)
class Date:
    """One source's date. `stated` is as much of `taken_at` as the source gave: the day alone, say."""

    source: DateSource
    taken_at: str
    stated: str

    @property
    def clock(self) -> datetime:
        return datetime.fromisoformat(self.taken_at).replace(tzinfo=None)

    @property
    def is_utc(self) -> bool:
        """Whether it is from a source that keeps UTC, with no other offset noted."""
        return self.source in _IN_UTC and self.taken_at[19:] in ("", "+00:00")


def dated(source: DateSource, text: str, offset: str = "") -> tuple[Date, ...]:
    """The date in a field, or nothing if it is unset or impossible."""
    if not (taken_at := recorded_time(text, offset)):
        return ()
    digits = len(re.sub(r"\D", "", text)) if text[:4].isdigit() else 0
    return (Date(source, taken_at, taken_at[: _STATED_LENGTHS.get(digits)]),)


def best_date(dates: Iterable[Date], place: Location | None) -> str | None:
    """The best source's date, by the local clock where that can be known."""
    ranked = sorted(dates, key=lambda date: date.source)
    if not ranked:
        return None
    best = ranked[0]
    if best.source > DateSource.SIDECAR_DATE_CREATED:
        best = next((it for it in ranked if _was_corrected_in_google_photos(it, best)), best)
    if best.is_utc:
        return _local_time(best, place) if place else best.taken_at
    for other in ranked:  # a lesser source may add the time to a day, or the offset to a time
        if other.stated.startswith(best.stated) and not other.is_utc:
            best = other
    return best.taken_at


def _was_corrected_in_google_photos(date: Date, in_file: Date) -> bool:
    """Google starts from the file's date, so a gap that no time zone explains is a person's correction."""
    is_explained = _LEAST_OFFSET <= in_file.clock - date.clock <= _MOST_OFFSET
    return date.source is DateSource.GOOGLE_PHOTOS and not is_explained


def _local_time(date: Date, place: Location) -> str:
    from models.geo.towns import time_zone  # loads NumPy

    if not (zone := time_zone(place)):
        return date.taken_at
    local = zone.fromutc(date.clock.replace(tzinfo=zone))
    return local.isoformat()[: len("YYYY-MM-DDTHH:MM:SS+HH:MM")]  # old offsets have seconds
