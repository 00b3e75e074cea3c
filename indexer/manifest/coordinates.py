"""Latitudes and longitudes as people type them: 51.5, 51,5, 51.5° N or 51°30'00" N."""

import re

from models.location import Location

_MISSING = frozenset({"", "-", "nan", "na", "n/a", "#n/a", "null", "none"})
_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_ANGLE = re.compile(
    rf"""(?P<before>[NSEW])?\s*(?P<sign>[+-])?\s*
    (?P<degrees>{_NUMBER}(?:E[+-]?\d+)?)
    (?:\s*(?:[°º]|DEG)
        (?:\s*(?P<minutes>{_NUMBER})\s*['\u2032\u2019]
            (?:\s*(?P<seconds>{_NUMBER})\s*(?:["\u2033\u201d]|''))?
        )?
    )?
    \s*(?P<after>[NSEW])?""",
    re.VERBOSE,
)
_PLAIN_SIGNS = str.maketrans({",": ".", "−": "-", "–": "-"})
_PLAIN_SIGNS |= {wide: chr(wide - 0xFEE0) for wide in range(0xFF0D, 0xFF1A)}  # full-width digits and signs


class HalfCoordinate(ValueError):
    """A latitude without a longitude, or the reverse."""


def parse_location(lat: str, lon: str) -> Location | None:
    """The place, or None if both cells are empty, NaN or zero. Raises ValueError with the cause."""
    north, east = _degrees(lat, "latitude", "NS", 90), _degrees(lon, "longitude", "EW", 180)
    if north is None and east is None:
        return None
    if north is None or east is None:
        given, missing = ("longitude", "latitude") if north is None else ("latitude", "longitude")
        raise HalfCoordinate(f"it has a {given} and no {missing}, so it gives no location")
    return None if north == east == 0 else Location(north, east)


def _degrees(text: str, name: str, hemispheres: str, limit: int) -> float | None:
    if text.lower() in _MISSING:
        return None
    angle = _ANGLE.fullmatch(text.upper().translate(_PLAIN_SIGNS).removeprefix("'"))
    if not angle:
        raise ValueError(f"the {name} {text!r} is not a number of degrees")
    letter = (angle["before"] or "") + (angle["after"] or "")
    if letter not in ("", *hemispheres) or (letter == hemispheres[0] and angle["sign"] == "-"):
        raise ValueError(f"the {name} {text!r} has a compass letter that does not fit it")
    minutes, seconds = float(angle["minutes"] or 0), float(angle["seconds"] or 0)
    degrees = float(angle["degrees"]) + minutes / 60 + seconds / 3600
    if degrees > limit or max(minutes, seconds) > 60:
        raise ValueError(f"the {name} {text!r} is not an angle between -{limit} and {limit}")
    return -degrees if angle["sign"] == "-" or letter == hemispheres[1] else degrees
