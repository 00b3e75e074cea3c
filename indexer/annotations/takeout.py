"""Annotations from the JSON that Google Takeout puts beside each photo."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from indexer.annotations import Annotations, gps, tidy_tags, tidy_text
from indexer.annotations.dates import recorded_time
from models.location import Location

_OWN_KEYS = {"photoTakenTime", "creationTime", "geoData", "geoDataExif", "googlePhotosOrigin"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def from_takeout(data: bytes) -> Annotations:
    """Its time is in UTC. Other programs' JSON says nothing. Raises ValueError if it is not JSON."""
    said = json.loads(data)
    if not isinstance(said, dict) or _OWN_KEYS.isdisjoint(said):
        return Annotations()
    people = said.get("people")
    return Annotations(
        taken_at=_time(said.get("photoTakenTime")),
        tags=tidy_tags(_text(person, "name") for person in people) if isinstance(people, list) else (),
        caption=tidy_text(_text(said, "description")),
        location=_place(said.get("geoData")) or _place(said.get("geoDataExif")),
    )


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def _time(fields: Any) -> str | None:
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        return recorded_time((_EPOCH + timedelta(seconds=int(fields["timestamp"]))).isoformat())
    return None


def _place(fields: Any) -> Location | None:
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        return gps.on_earth(float(fields["latitude"]), float(fields["longitude"]))
    return None
