"""Matching files to the catalogue's rows: an id follows its content if it can, and otherwise stays with its path."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from indexer.catalogue.file_rows import Known
from indexer.scanning.listing import Entry
from indexer.sync.sources import Source


@dataclass
class Arrival:
    """A file that is new at its path, or has changed. `row` is its row in the catalogue, if it has one."""

    source: Source
    entry: Entry
    row: Known | None
    hash: str | None = None

    @property
    def file(self) -> Path:
        return self.source.folder / self.entry.path

    @property
    def place(self) -> tuple[Path, str | None]:
        return self.source.folder, self.entry.path

    @property
    def given(self) -> str:
        return self.source.given(self.entry.path, self.row.given if self.row else None)

    @property
    def change(self) -> Literal["added", "changed", "moved", "unchanged", "deleted"]:
        """How the summary counts it. A file that was only touched is unchanged."""
        if self.row is None or self.row.state in ("missing", "failed"):
            return "added"
        if self.row.state == "deleted":
            return "deleted"
        if self.row.place != self.place:
            return "moved" if self.row.content == self.hash else "changed"
        return "unchanged" if (self.row.content, self.row.given) == (self.hash, self.given) else "changed"


def identify(arrivals: Iterable[Arrival], gone: Iterable[Known]) -> None:
    """Give each arrival its row: one whose file is `gone`, one that another arrival displaced, or none."""
    unmatched = [it for it in arrivals if not (it.row and it.hash and it.row.content == it.hash)]
    free = {row.id: row for row in (*gone, *(it.row for it in unmatched if it.row))}

    for likeness in (_whole_path, _file_name, _nothing):  # among copies, the most alike names pair first
        waiting: dict[tuple[str | None, str], list[Known]] = defaultdict(list)
        for row in sorted(free.values(), key=lambda row: (row.state == "present", -row.id)):
            if row.content:
                waiting[row.content, likeness(row.path or "")].append(row)
        unpaired = []
        for arrival in unmatched:
            if rows := waiting.get((arrival.hash, likeness(arrival.entry.path))):
                arrival.row = free.pop(rows.pop().id)
            else:
                unpaired.append(arrival)
        unmatched = unpaired

    for arrival in unmatched:
        if arrival.row and not (arrival.row.id in free and _is_edit(arrival, arrival.row)):
            arrival.row = None


def _is_edit(arrival: Arrival, row: Known) -> bool:
    """Whether new bytes at a row's path are an edit. Where its file was missing, they are another picture."""
    return row.state != "missing" or (arrival.hash is None and row.size == arrival.entry.size)


def _whole_path(path: str) -> str:
    return path


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _nothing(path: str) -> str:
    return ""
