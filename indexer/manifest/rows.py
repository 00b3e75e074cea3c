"""A manifest's rows, and which file each one means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from models.location import Location

# An address is compared with a path by so many of their last folders.
MOST_FOLDERS = 4

T = TypeVar("T")
Spelling = Callable[[str], str]


@dataclass(frozen=True)
class Row:
    """What a manifest says of one picture. Its `path` may be a web address."""

    line: int
    path: str
    label: str | None
    location: Location | None
    external_id: str | None
    metadata: dict[str, str]
    taken_at: str | None = None
    tags: tuple[str, ...] = ()
    numbers: dict[str, float] = field(default_factory=dict)
    """The value of each metadata cell that only its column shows how to read, such as 1,299."""


@dataclass(frozen=True)
class RowFault:
    """A cell or row that was left out or not understood, while the rest was read."""

    line: int
    cause: str


@dataclass(frozen=True)
class Manifest:
    """A manifest's rows. With `has_labels`, a row without a label means "no label", whatever the folder is called."""

    rows: list[Row]
    has_labels: bool
    faults: tuple[RowFault, ...] = ()
    legacy_encoding: str | None = None
    """The code page that a text was taken to be in, where it is not Unicode."""
    columns: frozenset[str] = frozenset()
    """What it has columns for: "label", "lat", "metadata.price" and so on."""

    def match(self, paths: Collection[str], folder: Path | None = None) -> tuple[dict[str, Row], list[Row]]:
        """The row of each scanned path that has one, and the rows that match no file.

        Exact spellings pair off first. A looser one counts only where it leaves one row and one file.
        A row may lead with the `folder` that was scanned: its whole path, or the end of it.
        """
        matched: dict[str, Row] = {}
        rows = [row for row in self.rows if not is_address(row.path)]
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
        if addresses := [row for row in self.rows if is_address(row.path)]:
            rows += _match_addresses(addresses, paths, matched)
        return matched, sorted(rows, key=lambda row: row.line)


def is_address(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def _match_addresses(rows: list[Row], paths: Collection[str], matched: dict[str, Row]) -> list[Row]:
    """Give each address the file of its name. Among namesakes, its folders decide. Returns the rows left over."""
    files = _grouped((ending, path) for path in paths for ending in _endings(_caseless(path)))
    found, unmatched = [], []
    for row in rows:
        address = unquote(re.split("[?#]", row.path)[0])
        ending = next((it for it in _endings(_caseless(address)) if it in files), "")
        if len(files.get(ending, ())) == 1:
            found.append((files[ending][0], (ending.count("/"), _caseless(address), row)))
        else:
            unmatched.append(row)
    for path, claims in _grouped(found).items():
        longest = max(depth for depth, _, _ in claims)
        best = [(address, row) for depth, address, row in claims if depth == longest]
        # Two addresses that fit equally are two pictures, and the file may be either.
        is_sure = len({address for address, _ in best}) == 1 and path not in matched
        if is_sure:
            matched[path] = best[0][1]
        unmatched += [row for _, address, row in claims if not (is_sure and address == best[0][0])]
    return unmatched


def _endings(path: str) -> list[str]:
    """The path, and then what is left of it as its folders are taken off."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(max(len(parts) - MOST_FOLDERS - 1, 0), len(parts))]


def tidy_path(path: str) -> str:
    """The path with forward slashes, without "./", and in composed Unicode."""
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
