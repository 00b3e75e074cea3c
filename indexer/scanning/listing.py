"""What a scan of a folder finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Entry(NamedTuple):
    """`path` is relative and has forward slashes; a name that is not UTF-8 keeps its surrogates."""

    path: str
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Listing:
    """A placeholder is not gone, nor is anything at or below an `unreadable` path ("" is the root)."""

    entries: list[Entry]
    unreadable: dict[str, str]
    passed_over: Counter[str]
    placeholders: set[str]
    sidecars: dict[str, tuple[Entry, ...]] = field(default_factory=dict)
    """By an entry's path, in the order that `read_sidecars` takes them."""
    companions: dict[str, tuple[Entry, ...]] = field(default_factory=dict)
    """By an entry's path, the other files of that shot: its RAW file, or a Live Photo's clip."""
    verdicts: dict[str, bool] = field(default_factory=dict)
    """Whether each pair of files named alike is one shot. The next scan need not open those it is given."""
    unjudged: set[str] = field(default_factory=set)
    """The pairs that the drive failed to give."""
