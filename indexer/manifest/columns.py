"""Finding a manifest's headings, and reading a row under them."""

import re
import unicodedata
from dataclasses import dataclass

from indexer.manifest.coordinates import parse_location
from indexer.manifest.rows import Row, tidy_path

# Without case, spaces, punctuation or a bracketed unit. The first one present wins; the rest are metadata.
_HEADINGS = {
    "path": ("path", "filepath", "relativepath", "imagepath", "filename", "file"),
    "label": ("label",),
    "lat": ("lat", "latitude", "gpslatitude", "decimallatitude"),
    "lon": ("lon", "lng", "longitude", "gpslongitude", "decimallongitude", "long"),
    "external_id": ("externalid",),
}
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")


@dataclass(frozen=True)
class Columns:
    """Its methods raise ValueError with the cause, for the caller to add the row's number."""

    headings: list[str]
    fields: dict[str, int]
    metadata: dict[str, int]

    @classmethod
    def of(cls, headings: list[str]) -> "Columns":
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
        return cls(headings, fields, metadata)

    def read(self, line: int, cells: list[str]) -> Row:
        last_headed = max(*self.fields.values(), *self.metadata.values(), 0)
        if stray := next(filter(None, cells[last_headed + 1 :]), None):
            raise ValueError(
                f"the cell {stray!r} is under no heading. Add one, or quote a value that holds the delimiter"
            )
        cells = cells + [""] * (len(self.headings) - len(cells))
        given = {field: cells[place] for field, place in self.fields.items()}
        key = given.get("external_id", "")
        if _ROUNDED_NUMBER.fullmatch(key):
            raise ValueError(
                f"a spreadsheet has rounded the external_id to {key!r}. Format the column as text"
            )
        return Row(
            line,
            path=tidy_path(given["path"]),
            label=unicodedata.normalize("NFC", given.get("label", "")) or None,
            location=parse_location(given.get("lat", ""), given.get("lon", "")),
            external_id=key or None,
            metadata={heading: cells[place] for heading, place in self.metadata.items() if cells[place]},
        )


def likeness_to_headings(cells: list[str]) -> int:
    """How many known columns the cells name; zero without the path."""
    plain = set(map(_plain, cells))
    named = [field for field, names in _HEADINGS.items() if plain.intersection(names)]
    return len(named) if "path" in named else 0


def _plain(heading: str) -> str:
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", heading.casefold())
