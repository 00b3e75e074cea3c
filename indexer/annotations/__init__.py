"""What a file says of itself, in its own bytes or in a sidecar. Importing this room loads no heavy library."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from models.location import Location

# Far above what people write, so that a corrupt field cannot swell the catalogue.
MOST_TAGS = 1000
LONGEST_TEXT = 10_000

_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Annotations:
    """`taken_at` is YYYY-MM-DDTHH:MM:SS by the camera's own clock, then its offset (+HH:MM) if known."""

    taken_at: str | None = None
    tags: tuple[str, ...] = ()
    caption: str | None = None
    camera: str | None = None
    location: Location | None = None
    cleared: frozenset[str] = frozenset()
    """The names of fields that `over` must not fill."""

    def over(self, other: "Annotations") -> "Annotations":
        """These, with their gaps filled from `other`. The same time with its offset counts as such a filling."""
        other = replace(
            other, **{it: value for it, value in vars(Annotations()).items() if it in self.cleared}
        )
        is_gap = (other.taken_at or "").startswith(self.taken_at or "")
        return Annotations(
            other.taken_at if is_gap else self.taken_at,
            self.tags or other.tags,
            self.caption or other.caption,
            self.camera or other.camera,
            self.location or other.location,
            cleared=self.cleared | other.cleared,
        )

    def joined(self, other: "Annotations") -> "Annotations":
        """As `over`, but with the tags of both."""
        return replace(self.over(other), tags=tidy_tags(self.tags + other.tags))


def tidy_text(text: str) -> str | None:
    """On one line and in composed Unicode; None if nothing is left."""
    words = _UNPRINTABLE.sub(" ", text).split()
    return unicodedata.normalize("NFC", " ".join(words))[:LONGEST_TEXT] or None


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """In their order, without blanks, and with the first spelling of those that differ only in case."""
    distinct: dict[str, str] = {}
    for tag in filter(None, map(tidy_text, tags)):
        distinct.setdefault(tag.casefold(), tag)
    return tuple(distinct.values())[:MOST_TAGS]


def split_tags(text: str) -> tuple[str, ...]:
    """The tags in one field. Commas separate them only where no semicolon, bar or line break does."""
    parts = re.split(r"[;|\r\n]", text)
    return tidy_tags(parts if len(parts) > 1 else text.split(","))


def camera_name(make: str, model: str) -> str | None:
    """Many models repeat their maker: NIKON CORPORATION's "NIKON D750"."""
    brand = make.casefold().split()[:1]
    return tidy_text(model if brand and brand[0] in model.casefold() else f"{make} {model}")


def legacy_text(data: bytes) -> str:
    """EXIF and IPTC text, which today's programs write in UTF-8 and older ones in Windows' Western page."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
