"""A manifest's rows, and which file each one means."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypeVar

from models.location import Location

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    line: int
    path: str
    label: str | None
    location: Location | None
    external_id: str | None
    metadata: dict[str, str]


@dataclass(frozen=True)
class Manifest:
    """With `has_labels`, a row without a label means "no label", whatever the folder is called."""

    rows: list[Row]
    has_labels: bool

    def match(self, paths: Collection[str]) -> tuple[dict[str, Row], list[Row]]:
        """The row of each scanned path that has one, and the rows that match no file.

        Exact spellings pair off first. A looser one counts only where it leaves one row and one file.
        """
        matched: dict[str, Row] = {}
        rows = self.rows
        for spelling in (str, tidy_path, _caseless):
            if not rows:
                break
            files = _grouped((spelling(path), path) for path in paths if path not in matched)
            claims = _grouped((spelling(row.path), row) for row in rows)
            rows = []
            for key, claimants in claims.items():
                if len(claimants) == len(files.get(key, ())) == 1:
                    matched[files[key][0]] = claimants[0]
                else:
                    rows += claimants
        return matched, sorted(rows, key=lambda row: row.line)


def tidy_path(path: str) -> str:
    """With forward slashes, without "./", and in composed Unicode."""
    parts = unicodedata.normalize("NFC", path).strip().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def _caseless(path: str) -> str:
    return unicodedata.normalize("NFKC", tidy_path(path).casefold())


def _grouped(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
