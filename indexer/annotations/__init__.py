"""A file's date, tags, caption, camera, rating and place. Importing this package loads no heavy library."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from indexer.annotations.date_sources import Date, best_date
from models.location import Location

# Far above what people write, so that a corrupt field cannot swell the catalogue.
MOST_TAGS = 1000
LONGEST_TEXT = 10_000

_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Annotations:
    """What a file, or one of its sidecars or metadata blocks, says of a picture.

    `taken_at` is YYYY-MM-DDTHH:MM:SS by the camera's own clock, then its offset (+HH:MM) if known.
    """

    taken_at: str | None = None
    tags: tuple[str, ...] = ()
    caption: str | None = None
    camera: str | None = None
    location: Location | None = None
    rating: int | None = None
    """1 to 5 stars, 0 for none, or -1 for a rejected picture."""
    cleared: frozenset[str] = frozenset()
    """The names of fields that `over` must not fill."""
    dates: tuple[Date, ...] = field(default=(), compare=False)
    """Every source's date, from which `with_dates` chooses `taken_at`."""
    people: tuple[str, ...] = field(default=(), compare=False)
    """Those of the `tags` that name faces, and are no keywords."""

    def with_dates(self, more: Iterable[Date]) -> "Annotations":
        dates = self.dates if "taken_at" in self.cleared else (*self.dates, *more)
        return replace(self, dates=dates, taken_at=best_date(dates, self.location))

    def over(self, other: "Annotations") -> "Annotations":
        """These, with their gaps filled from `other`, and with the best date of either."""
        blank = vars(Annotations())
        gaps = {
            name: value
            for name, value in vars(other).items()
            if getattr(self, name) == blank[name] and name not in (*self.cleared, "dates", "cleared")
        }
        merged = replace(self, **gaps).with_dates(other.dates)
        return replace(merged, cleared=self.cleared | other.cleared)

    def joined(self, other: "Annotations") -> "Annotations":
        """As `over`, but with the tags of both."""
        return replace(self.over(other), tags=tidy_tags(self.tags + other.tags))


def tidy_text(text: str) -> str | None:
    """The text on one line and in composed Unicode; None if nothing is left."""
    words = _UNPRINTABLE.sub(" ", text).split()
    return unicodedata.normalize("NFC", " ".join(words))[:LONGEST_TEXT] or None


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """The tags in order, without blanks. Of those that differ only in case, the first is kept."""
    distinct: dict[str, str] = {}
    for tag in filter(None, map(tidy_text, tags)):
        distinct.setdefault(tag.casefold(), tag)
    return tuple(distinct.values())[:MOST_TAGS]


def split_tags(text: str) -> tuple[str, ...]:
    """The tags in one field. Commas separate them only where no semicolon, bar or line break does."""
    parts = re.split(r"[;|\r\n]", text)
    return tidy_tags(parts if len(parts) > 1 else text.split(","))


def camera_name(make: str, model: str) -> str | None:
    """Make and model, or the model alone where it repeats the make, as "NIKON D750" does."""
    brand = make.casefold().split()[:1]
    return tidy_text(model if brand and brand[0] in model.casefold() else f"{make} {model}")


def star_rating(text: str) -> int | None:
    found = re.fullmatch(r"(-1|[0-5])(\.\d*)?", text)
    return int(found[1]) if found else None


def legacy_text(data: bytes) -> str:
    """EXIF and IPTC text, which today's programs write in UTF-8 and older ones in Windows' Western page."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
