"""What a scan of a folder finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Entry(NamedTuple):
    """A file in a folder. Its `path` is relative and has forward slashes. A name that is not UTF-8 has surrogates."""

    path: str
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Listing:
    """A folder's pictures. Files in `placeholders`, or below an `unreadable` path ("" is the root), are not gone."""

    entries: list[Entry]
    unreadable: dict[str, str]
    passed_over: Counter[str]
    placeholders: set[str]
    sidecars: dict[str, tuple[Entry, ...]] = field(default_factory=dict)
    """By an entry's path, in the order that `read_sidecars` takes them."""
    companions: dict[str, tuple[Entry, ...]] = field(default_factory=dict)
    """By an entry's path, the other files of that shot: its RAW file, or a Live Photo's clip."""
    verdicts: dict[str, bool] = field(default_factory=dict)
    """Whether each pair of files named alike is one shot. The next scan reuses these."""
    unjudged: set[str] = field(default_factory=set)
    """The pairs that could not be read."""
    photo_details: dict[str, list[Entry]] = field(default_factory=dict)
    """By a directory's path, iCloud's lists of the photos in it."""

    def described_by(self, path: str) -> tuple[Entry, ...]:
        """The files that may give an entry's date, tags and place."""
        return *self.sidecars.get(path, ()), *self.photo_details.get(path.rpartition("/")[0], ())
