"""A manifest's rows, and which file each one means."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from models.location import Location

T = TypeVar("T")
Spelling = Callable[[str], str]


@dataclass(frozen=True)
class Row:
    line: int
    path: str
    label: str | None
    location: Location | None
    external_id: str | None
    metadata: dict[str, str]
    taken_at: str | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class RowFault:
    """A cell that was left out, while the rest of its row was read."""

    line: int
    cause: str


@dataclass(frozen=True)
class Manifest:
    """With `has_labels`, a row without a label means "no label", whatever the folder is called."""

    rows: list[Row]
    has_labels: bool
    faults: tuple[RowFault, ...] = ()
    legacy_encoding: str | None = None
    """The code page that a text was taken to be in, where it is not Unicode."""

    def match(self, paths: Collection[str], folder: Path | None = None) -> tuple[dict[str, Row], list[Row]]:
        """The row of each scanned path that has one, and the rows that match no file.

        Exact spellings pair off first. A looser one counts only where it leaves one row and one file.
        A row may lead with the `folder` that was scanned: its whole path, or the end of it.
        """
        matched: dict[str, Row] = {}
        rows = self.rows
        spellings: list[tuple[Spelling, Spelling]] = [(it, it) for it in (str, tidy_path, _caseless)]
        if folder:
            spellings += [(it, partial(_below, _leads(folder), it)) for it in (tidy_path, _caseless)]
        for of_file, of_row in spellings:
            if not rows:
                break
            files = _grouped((of_file(path), path) for path in paths if path not in matched)
            claims = _grouped((of_row(row.path), row) for row in rows)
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


def _leads(folder: Path) -> list[list[str]]:
    """Each ending of the folder's path, with its links followed or not, the longest first."""
    wholes = [_caseless(path).split("/") for path in (str(folder.absolute()), os.path.realpath(folder))]
    return sorted((parts[start:] for parts in wholes for start in range(len(parts))), key=len, reverse=True)


def _below(leads: list[list[str]], spelling: Spelling, path: str) -> str:
    parts, caseless = tidy_path(path).split("/"), _caseless(path).split("/")
    lead = next((lead for lead in leads if caseless[: len(lead)] == lead), [])
    return spelling("/".join(parts[len(lead) :]))


def _grouped(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
