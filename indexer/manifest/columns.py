"""Finding a manifest's headings, and reading a row under them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache

from indexer.annotations import split_tags
from indexer.annotations.dates import is_day_first, parse_taken_at
from indexer.manifest.coordinates import HalfCoordinate, parse_location
from indexer.manifest.rows import Row, is_address, tidy_path
from indexer.manifest.table import UNCALCULATED
from indexer.spreadsheet import without_guard
from models.location import Location

# As `plain_heading` gives them. The first one present wins; the rest are metadata.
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
# Where there is no `path`, these name a product's pictures. Beside a `path`, only the numbered ones do.
_PICTURE = re.compile(
    r"(?:main|product|variant|additional|gallery)?(?:image|img|photo|picture)s?\d*"
    r"(?:src|urls?|links?|file|filename|path)?\d*|(?:path|file|filename)\d+"
)
_BETWEEN_ADDRESSES = re.compile(r"[\s,;|]+(?=https?://)", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r"(?:(?<=\.\w{3})|(?<=\.\w{4})) *[,;|\n]\s*")
# What a formula shows when it fails, in the commoner languages of Excel and in LibreOffice.
_FORMULA_ERROR = re.compile(
    r"#[¡¿]?(?:DIV/0|VALUE|REF|NAME|NUM|NULL|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|NOMBRE|NOM|VALOR|VALORE)[!?]"
    r"|#N/?[ADV]|Err:\d{3}|#{4,}"
)
_SERIAL_DATE = re.compile(r"\d{5}(?:[.,]\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30)
_LINE_BREAK = re.compile(r" ?(?:(?:[\t-\r\x85\u2028\u2029]|_x000D_) *)+")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")


@dataclass(frozen=True)
class Columns:
    """Which column holds what. Its methods raise ValueError with the cause, and the caller adds the row's number."""

    headings: list[str]
    fields: dict[str, int]
    metadata: dict[str, int]
    pictures: list[int]
    """The columns of pictures besides `path`."""
    day_first: bool | None = None

    @classmethod
    def of(cls, headings: list[str]) -> "Columns":
        headings = [*map(without_guard, headings)]
        plain = [plain_heading(heading) for heading in headings]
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
        pictures = [
            place
            for place, name in enumerate(plain)
            if _PICTURE.fullmatch(name)
            and place != fields.get("path")
            and ("path" not in fields or not name.isalpha())
        ]
        metadata: dict[str, int] = {}
        for place, heading in enumerate(headings):
            if (
                heading
                and place not in (*fields.values(), *pictures)
                and metadata.setdefault(heading, place) != place
            ):
                raise ValueError(f"two columns are headed {heading!r}")
        if headings[0] == "SourceFile" and plain[fields["path"]] == "filename":
            fields["path"] = 0  # exiftool's FileName lacks the folder
        for field, names in _ALSO_READ.items():
            if name := next((name for name in names if name in plain), None):
                fields[field] = plain.index(name)
        return cls(headings, fields, metadata, pictures)

    @property
    def describing(self) -> frozenset[str]:
        """What the columns set, as the catalogue names it: "label", "lat", "metadata.price" and so on."""
        fields = self.fields.keys() & {"label", "lat", "lon", "taken_at", "tags"}
        return frozenset(fields | {f"metadata.{heading}" for heading in self.metadata})

    def pictures_in(self, cells: list[str]) -> list[tuple[int, str]]:
        """Each path or address in a row, with its rank: 0 for the main picture, and -1 for a variant's own."""
        given = {
            place: without_guard(cells[place])
            for place in ([self.fields["path"]] if "path" in self.fields else []) + self.pictures
            if place < len(cells) and not _FORMULA_ERROR.fullmatch(cells[place])
        }
        ranks: dict[str, int] = {}
        for place, cell in given.items():
            if cell == UNCALCULATED:
                raise ValueError(_no_stored_value(self.headings[place]))
            separator = _BETWEEN_ADDRESSES if is_address(cell) else _BETWEEN_NAMES
            for name in separator.split(cell) if place in self.pictures else [cell]:
                if path := name if is_address(name) else tidy_path(name):
                    is_variants = plain_heading(self.headings[place]).startswith("variant")
                    ranks[path] = -1 if is_variants else ranks.get(path, len(ranks))
        return [(rank, path) for path, rank in ranks.items()]

    def with_order_of_dates(self, rows: Iterable[list[str]]) -> "Columns":
        """One 31/03/2024 in the column shows how to read its 01/02/2024."""
        place = self.fields.get("taken_at")
        if place is None:
            return self
        return replace(self, day_first=is_day_first(cells[place] for cells in rows if place < len(cells)))

    def read(self, line: int, cells: list[str], note: Callable[[str], None]) -> Row:
        """A row, without its path. A bad cell that costs only itself is told to `note`."""
        last_headed = max(*self.fields.values(), *self.metadata.values(), *self.pictures, 0)
        if extra := next(filter(None, cells[last_headed + 1 :]), "").replace(UNCALCULATED, ""):
            raise ValueError(
                f"the cell {extra!r} is under no heading. Add one, or quote a value that holds the delimiter"
            )
        cells = [*map(without_guard, cells)] + [""] * (len(self.headings) - len(cells))
        if UNCALCULATED in cells:
            cells = self._without_formulas(cells, note)
        for place, heading in enumerate(self.headings):
            if heading and _FORMULA_ERROR.fullmatch(cells[place]):
                note(f"the cell under {heading!r} holds the error {cells[place]}, and is left out")
                cells[place] = ""
        given = {field: cells[place] for field, place in self.fields.items()}
        key = given.get("external_id", "")
        if _ROUNDED_NUMBER.fullmatch(key):
            raise ValueError(
                f"a spreadsheet has rounded the external_id to {key!r}. Format the column as text"
            )
        return Row(
            line,
            path="",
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
                cause = _no_stored_value(heading)
                if place not in self.metadata.values():
                    raise ValueError(cause)
                note(cause)
        return [cell.replace(UNCALCULATED, "") for cell in cells]

    def _taken_at(self, text: str, note: Callable[[str], None]) -> str | None:
        if _SERIAL_DATE.fullmatch(text):  # a date whose cell has lost its format: Excel's count of days
            seconds = round(float(text.replace(",", ".")) * 86400)
            return (_SERIAL_EPOCH + timedelta(seconds=seconds)).isoformat()
        try:
            return parse_taken_at(text, self.day_first)
        except ValueError as error:
            # Under another heading it may be a date of another kind, such as a painting's "c. 1850".
            if plain_heading(self.headings[self.fields["taken_at"]]) == "takenat":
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


def _no_stored_value(heading: str) -> str:
    return (
        f"the cell under {heading!r} is a formula with no stored value. "
        "Open the workbook in a spreadsheet program and save it"
    )


def heading_score(cells: list[str]) -> tuple[int, int, int]:
    """How much a row looks like the headings. It is all zeros if it names no column of paths or pictures."""
    plain = set(map(plain_heading, cells)) - {""}
    named = [field for field, names in _HEADINGS.items() if plain.intersection(names)]
    if "path" in named:
        return 1, len(named), 0
    return (0, len(named), len(plain)) if any(map(_PICTURE.fullmatch, plain)) else (0, 0, 0)


@lru_cache(1024)
def plain_heading(heading: str) -> str:
    """A heading without case, spaces, punctuation or a bracketed unit."""
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", heading.casefold())
