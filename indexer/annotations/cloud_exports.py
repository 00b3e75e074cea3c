"""Annotations from photo services' exports: Google Takeout's JSON, and iCloud's Photo Details.csv."""

import csv
import io
import json
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from indexer.annotations import Annotations, gps, tidy_tags, tidy_text
from indexer.annotations.date_sources import Date, DateSource, dated
from models.location import Location

_OWN_KEYS = {"photoTakenTime", "creationTime", "geoData", "geoDataExif", "googlePhotosOrigin"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def from_takeout(data: bytes) -> Annotations:
    """A Takeout sidecar's annotations. Other programs' JSON says nothing. Raises ValueError if it is not JSON."""
    said = json.loads(data)
    if not isinstance(said, dict) or _OWN_KEYS.isdisjoint(said):
        return Annotations()
    people = said.get("people")
    taken, uploaded = _time(said.get("photoTakenTime")), _time(said.get("creationTime"))
    # A file that came without a date is given the time of its upload.
    source = DateSource.GOOGLE_UPLOAD if taken == uploaded else DateSource.GOOGLE_PHOTOS
    return Annotations(
        tags=tidy_tags(_text(person, "name") for person in people) if isinstance(people, list) else (),
        caption=tidy_text(_text(said, "description")),
        location=_place(said.get("geoData")) or _place(said.get("geoDataExif")),
    ).with_dates(dated(source, taken))


def icloud_dates(data: bytes) -> dict[str, tuple[Date, ...]]:
    """The dates in a Photo Details.csv, by file name. A name that two photos share has none."""
    texts: dict[str, str] = {}
    try:
        for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")):
            name, text = (
                unicodedata.normalize("NFC", _text(row, "imgName")),
                _text(row, "originalCreationDate"),
            )
            texts[name] = text if texts.get(name, text) == text else ""
    except csv.Error as error:
        raise ValueError(f"It is not a CSV file ({error}).") from error
    return {name: dated(DateSource.ICLOUD, text) for name, text in texts.items()}


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def _time(fields: Any) -> str:
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        return (_EPOCH + timedelta(seconds=int(fields["timestamp"]))).isoformat()
    return ""


def _place(fields: Any) -> Location | None:
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        return gps.on_earth(float(fields["latitude"]), float(fields["longitude"]))
    return None
