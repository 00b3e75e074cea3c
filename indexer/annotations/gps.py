"""Coordinates as EXIF, XMP and videos write them. Bad ones mean no location, never an error."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from models.location import Location

_LATITUDE_REF, _LATITUDE, _LONGITUDE_REF, _LONGITUDE = 1, 2, 3, 4  # EXIF's GPS tags
_STATUS, _VOID = 9, "V"  # a receiver without a fix says so, and repeats its last position
_ISO_6709 = re.compile(r"([+-])(\d+)(\.\d*)?([+-])(\d+)(\.\d*)?")
_XMP_NUMBER = re.compile(r"(\d+\.?\d*)(?:/([1-9]\d*))?")


def from_gps_tags(tags: Mapping[int, Any]) -> Location | None:
    if tags.get(_STATUS) in (_VOID, _VOID.encode(), f"{_VOID}\0".encode()):
        return None
    try:
        lat = _exif_degrees(tags[_LATITUDE], tags.get(_LATITUDE_REF), negative="S")
        lon = _exif_degrees(tags[_LONGITUDE], tags.get(_LONGITUDE_REF), negative="W")
    except (KeyError, IndexError, TypeError, ValueError):
        return None
    return on_earth(lat, lon)


def from_xmp(lat: str, lon: str, status: str = "") -> Location | None:
    """The place in text such as 33,51.4167S or 33,51,25S or -33.857."""
    if status == _VOID:
        return None
    return on_earth(_xmp_degrees(lat, negative="S"), _xmp_degrees(lon, negative="W"))


def from_video_tags(tags: Mapping[str, str]) -> Location | None:
    """The place in `location`, or Apple's `com.apple.quicktime.location.ISO6709`: +27.1281+100.2508/."""
    for key, text in tags.items():
        if "location" in key.lower() and (found := _ISO_6709.match(text.strip())):
            parts = found.groups("")
            return on_earth(_iso_degrees(2, *parts[:3]), _iso_degrees(3, *parts[3:]))
    return None


def on_earth(lat: float, lon: float) -> Location | None:
    """The place, or None if it is impossible, NaN, or the 0,0 that a camera without a fix writes."""
    return Location(lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 and (lat, lon) != (0, 0) else None


def _exif_degrees(value: Any, hemisphere: str | bytes | None, negative: str) -> float:
    degrees, *finer = map(float, value if isinstance(value, tuple) else (value,))
    # Some cameras write unused seconds as 0/0.
    angle = _sexagesimal([abs(degrees), *(0 if math.isnan(part) else part for part in finer)])
    letter = hemisphere.decode("latin-1") if isinstance(hemisphere, bytes) else str(hemisphere)
    return -angle if degrees < 0 or letter.upper().startswith(negative) else angle


def _xmp_degrees(text: str, negative: str) -> float:
    parts = [float(above) / float(below or 1) for above, below in _XMP_NUMBER.findall(text)]
    if not 1 <= len(parts) <= 3:
        return math.nan
    is_negative = text.startswith("-") or re.search(rf"(?<![A-Z]){negative}", text.upper())
    return _sexagesimal(parts) * (-1 if is_negative else 1)


def _iso_degrees(digits: int, sign: str, whole: str, fraction: str) -> float:
    """An ISO 6709 angle. It has degrees in `digits` places; minutes and seconds may follow in two each."""
    parts = [whole[:digits], *re.findall("..?", whole[digits:])]
    parts[-1] += fraction
    return _sexagesimal(parts) * (-1 if sign == "-" else 1)


def _sexagesimal(parts: Iterable[Any]) -> float:
    return float(sum(float(part) / 60**place for place, part in zip(range(3), parts, strict=False)))
