"""Annotations from EXIF's directories."""

from collections.abc import Mapping
from typing import Any

from indexer.annotations import Annotations, camera_name, gps, legacy_text, split_tags, star_rating, tidy_text
from indexer.annotations.date_sources import DateSource, dated

Tags = Mapping[int, Any]

EXIF_DIRECTORY, GPS_DIRECTORY = 0x8769, 0x8825

_DESCRIPTION, _MAKE, _MODEL, _RATING, _TITLE = 0x010E, 0x010F, 0x0110, 0x4746, 0xA436
_ORIGINAL, _ORIGINAL_OFFSET = 0x9003, 0x9011
_DIGITIZED, _DIGITIZED_OFFSET = 0x9004, 0x9012
_WINDOWS_TITLE, _WINDOWS_COMMENT, _WINDOWS_KEYWORDS = 0x9C9B, 0x9C9C, 0x9C9E


def from_exif(main: Tags, photo: Tags, place: Tags) -> Annotations:
    """Read the first directory and the two that it points to. DateTime is when the file changed, so is not used."""
    # TIFF/EP, which RAW files follow, keeps the time in the first directory.
    original = _text(photo, _ORIGINAL) or _text(main, _ORIGINAL)
    dates = dated(DateSource.EXIF_DATE_TIME_ORIGINAL, original, _text(photo, _ORIGINAL_OFFSET))
    dates += dated(DateSource.EXIF_DIGITIZED, _text(photo, _DIGITIZED), _text(photo, _DIGITIZED_OFFSET))
    return Annotations(
        tags=split_tags(_windows_text(main, _WINDOWS_KEYWORDS)),
        caption=tidy_text(
            _text(main, _DESCRIPTION)
            or _text(photo, _TITLE)
            or _windows_text(main, _WINDOWS_TITLE)
            or _windows_text(main, _WINDOWS_COMMENT)
        ),
        camera=camera_name(_text(main, _MAKE), _text(main, _MODEL)),
        location=gps.from_gps_tags(place),
        rating=star_rating(str(main.get(_RATING))),
    ).with_dates(dates)


def _text(tags: Tags, tag: int) -> str:
    value = tags.get(tag)
    data = value.encode("latin-1", "replace") if isinstance(value, str) else value  # as Pillow decoded it
    return legacy_text(data.partition(b"\0")[0]).strip() if isinstance(data, bytes) else ""


def _windows_text(tags: Tags, tag: int) -> str:
    value = tags.get(tag)
    return value.decode("utf-16-le", "replace").rstrip("\0") if isinstance(value, bytes) else ""
