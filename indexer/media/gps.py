"""Where a file says that it was taken. Bad metadata means no location, never an error."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD

from models.location import Location

_ISO_6709 = re.compile(r"([+-])(\d+)(\.\d*)?([+-])(\d+)(\.\d*)?")


def from_exif(exif: Image.Exif) -> Location | None:
    try:
        tags = exif.get_ifd(IFD.GPSInfo)
    except Exception:  # Pillow has no one error for a corrupt directory
        return None
    return from_gps_tags(tags)


def from_gps_tags(tags: Mapping[int, Any]) -> Location | None:
    try:
        lat = _exif_degrees(tags[GPS.GPSLatitude], tags.get(GPS.GPSLatitudeRef), negative="S")
        lon = _exif_degrees(tags[GPS.GPSLongitude], tags.get(GPS.GPSLongitudeRef), negative="W")
    except (KeyError, IndexError, TypeError, ValueError):
        return None
    return _on_earth(lat, lon)


def from_video_tags(tags: Mapping[str, str]) -> Location | None:
    """From `location`, or Apple's `com.apple.quicktime.location.ISO6709`: text such as +27.1281+100.2508/."""
    for key, text in tags.items():
        if "location" in key.lower() and (found := _ISO_6709.match(text.strip())):
            parts = found.groups("")
            return _on_earth(_iso_degrees(2, *parts[:3]), _iso_degrees(3, *parts[3:]))
    return None


def _exif_degrees(value: Any, hemisphere: str | bytes | None, negative: str) -> float:
    degrees, *finer = value if isinstance(value, tuple) else (value,)
    # Some cameras write unused seconds as 0/0.
    angle = _sexagesimal([abs(float(degrees)), *(part if part.numerator else 0 for part in finer)])
    letter = hemisphere.decode("latin-1") if isinstance(hemisphere, bytes) else str(hemisphere)
    return -angle if float(degrees) < 0 or letter.upper().startswith(negative) else angle


def _iso_degrees(digits: int, sign: str, whole: str, fraction: str) -> float:
    """ISO 6709 writes degrees in `digits` places; minutes and seconds may follow in two each."""
    parts = [whole[:digits], *re.findall("..?", whole[digits:])]
    parts[-1] += fraction
    return _sexagesimal(parts) * (-1 if sign == "-" else 1)


def _sexagesimal(parts: Iterable[Any]) -> float:
    return float(sum(float(part) / 60**place for place, part in enumerate(parts)))


def _on_earth(lat: float, lon: float) -> Location | None:
    """NaN fails the comparisons, and 0,0 is what a camera without a fix writes."""
    return Location(lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 and (lat, lon) != (0, 0) else None
