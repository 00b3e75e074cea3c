"""Finding a manifest's headings, and reading a row under them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from indexer.annotations import split_tags
from indexer.annotations.dates import is_day_first, parse_taken_at
from indexer.manifest.coordinates import HalfCoordinate, parse_location
from indexer.manifest.rows import Row, tidy_path
from indexer.manifest.table import UNCALCULATED
from indexer.spreadsheet import without_guard
from models.location import Location

# Without case, spaces, punctuation or a bracketed unit. The first one present wins; the rest are metadata.
_HEADINGS = {
    "path": ("path", "filepath", "relativepath", "imagepath", "filename", "file", "sourcefile"),
    "label": ("label",),
    "lat": ("lat", "latitude", "gpslatitude", "decimallatitude"),
    "lon": ("lon", "lng", "longitude", "gpslongitude", "decimallongitude", "long"),
    "external_id": ("externalid",),
}
# These are read as well as kept as metadata.
_ALSO_READ = {
    "taken_at": (
        *("takenat", "datetaken", "takenon", "taken", "capturedate", "capturetime", "capturedat"),
        *("subsecdatetimeoriginal", "datetimeoriginal", "exifdatetimeoriginal", "datecreated", "createdate"),
        *("datetime", "date"),
    ),
    "tags": ("tags", "keywords", "iptckeywords", "xmpsubject", "tag", "subject"),
    "lat_side": ("gpslatituderef",),
    "lon_side": ("gpslongituderef",),
}
_LINE_BREAK = re.compile(r" ?(?:(?:[\t-\r\x85\u2028\u2029]|_x000D_) *)+")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")


@dataclass(frozen=True)
class Columns:
    """Its methods raise ValueError with the cause, for the caller to add the row's number."""

    headings: list[str]
    fields: dict[str, int]
    metadata: dict[str, int]
    day_first: bool | None = None

    @classmethod
    def of(cls, headings: list[str]) -> "Columns":
        headings = [*map(without_guard, headings)]
        plain = [_plain(heading) for heading in headings]
        fields = {}
        for field, names in _HEADINGS.items():
            if name := next((name for name in names if name in plain), None):
                if plain.count(name) > 1:
                    raise ValueError(f"two columns are headed {name!r}")
                fields[field] = plain.index(name)
        if "lat" not in fields and "lon" in fields and plain[fields["lon"]] == "long":
            del fields["lon"]  # a length, then
        if ("lat" in fields) != ("lon" in fields):
            raise ValueError("there is a column for only one of 'lat' and 'lon'")
        metadata: dict[str, int] = {}
        for place, heading in enumerate(headings):
            if heading and place not in fields.values() and metadata.setdefault(heading, place) != place:
                raise ValueError(f"two columns are headed {heading!r}")
        if headings[0] == "SourceFile" and plain[fields["path"]] == "filename":
            fields["path"] = 0  # exiftool's FileName lacks the folder
        for field, names in _ALSO_READ.items():
            if name := next((name for name in names if name in plain), None):
                fields[field] = plain.index(name)
        return cls(headings, fields, metadata)

    def with_order_of_dates(self, rows: Iterable[list[str]]) -> "Columns":
        """One 31/03/2024 in the column shows how to read its 01/02/2024."""
        place = self.fields.get("taken_at")
        if place is None:
            return self
        return replace(self, day_first=is_day_first(cells[place] for cells in rows if place < len(cells)))

    def read(self, line: int, cells: list[str], note: Callable[[str], None]) -> Row:
        """`note` hears of each fault that costs only its own cell."""
        last_headed = max(*self.fields.values(), *self.metadata.values(), 0)
        if stray := next(filter(None, cells[last_headed + 1 :]), "").replace(UNCALCULATED, ""):
            raise ValueError(
                f"the cell {stray!r} is under no heading. Add one, or quote a value that holds the delimiter"
            )
        cells = [*map(without_guard, cells)] + [""] * (len(self.headings) - len(cells))
        if UNCALCULATED in cells:
            cells = self._without_formulas(cells, note)
        given = {field: cells[place] for field, place in self.fields.items()}
        key = given.get("external_id", "")
        if _ROUNDED_NUMBER.fullmatch(key):
            raise ValueError(
                f"a spreadsheet has rounded the external_id to {key!r}. Format the column as text"
            )
        return Row(
            line,
            path=tidy_path(given["path"]),
            label=_label(given.get("label", "")),
            location=_location(given, note),
            external_id=key or None,
            metadata={heading: cells[place] for heading, place in self.metadata.items() if cells[place]},
            taken_at=self._taken_at(given["taken_at"], note) if "taken_at" in given else None,
            tags=split_tags(given["tags"]) if "tags" in given else (),
        )

    def _without_formulas(self, cells: list[str], note: Callable[[str], None]) -> list[str]:
        for place, heading in enumerate(self.headings):
            if heading and cells[place] == UNCALCULATED:
                cause = (
                    f"the cell under {heading!r} is a formula with no stored value. "
                    "Open the workbook in a spreadsheet program and save it"
                )
                if place not in self.metadata.values():
                    raise ValueError(cause)
                note(cause)
        return [cell.replace(UNCALCULATED, "") for cell in cells]

    def _taken_at(self, text: str, note: Callable[[str], None]) -> str | None:
        try:
            return parse_taken_at(text, self.day_first)
        except ValueError as error:
            # Under another heading it may be a date of another kind, such as a painting's "c. 1850".
            if _plain(self.headings[self.fields["taken_at"]]) == "takenat":
                raise
            note(f"{error}. It is kept as metadata only")
            return None


def _label(text: str) -> str | None:
    return unicodedata.normalize("NFC", _LINE_BREAK.sub(" ", text).strip()) or None


def _location(given: dict[str, str], note: Callable[[str], None]) -> Location | None:
    try:
        place = parse_location(given.get("lat", ""), given.get("lon", ""))
    except HalfCoordinate as error:
        note(str(error))
        return None
    # exiftool can give the hemispheres in columns of their own.
    if place and given.get("lat_side", "").upper().startswith("S"):
        place = replace(place, lat=-abs(place.lat))
    if place and given.get("lon_side", "").upper().startswith("W"):
        place = replace(place, lon=-abs(place.lon))
    return place


def likeness_to_headings(cells: list[str]) -> int:
    """How many known columns the cells name; zero without the path."""
    plain = set(map(_plain, cells))
    named = [field for field, names in _HEADINGS.items() if plain.intersection(names)]
    return len(named) if "path" in named else 0


def _plain(heading: str) -> str:
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", heading.casefold())
