"""Working out what has changed in the folders, and which file is which. It writes nothing."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from indexer.catalogue import Catalogue
from indexer.hashing import content_hash
from indexer.scan import Entry
from indexer.sources import Source

# A folder that loses all its images, or more than both of these, may be a drive that is not mounted.
MASS_REMOVAL_SHARE = 0.25
MASS_REMOVAL_FILES = 20
# This many at once is a mass removal in a folder of any size.
ALWAYS_MASS_REMOVAL = 1000


class Known(NamedTuple):
    """A row of the catalogue. A deleted file that has left its place has no `path`."""

    id: int
    folder: Path
    path: str | None
    size: int
    mtime_ns: int | None
    content: str | None
    state: str
    given: str
    failure: str | None


@dataclass
class Arrival:
    """A file that is new at its path, or has changed. `row` is who it is, if the catalogue knows it."""

    source: Source
    entry: Entry
    row: Known | None
    hash: str | None = None

    @property
    def file(self) -> Path:
        return self.source.folder / self.entry.path

    @property
    def moved(self) -> bool:
        return self.row is not None and (self.row.folder, self.row.path) != (
            self.source.folder,
            self.entry.path,
        )

    @property
    def change(self) -> Literal["added", "changed", "moved", "unchanged", "deleted"]:
        """What the user sees of it. A file that was only touched is unchanged."""
        if self.row is None or self.row.state in ("missing", "failed"):
            return "added"
        if self.row.state == "deleted":
            return "deleted"
        if self.moved:
            return "moved"
        return "unchanged" if (self.row.content, self.row.given) == (self.hash, self.given) else "changed"

    @property
    def given(self) -> str:
        if self.row and self.source.manifest_missing:
            return self.row.given
        return self.source.descriptions[self.entry.path].to_json()


@dataclass
class Plan:
    sources: Sequence[Source]
    unchanged: int = 0
    deleted: int = 0
    failed_before: dict[Path, str] = field(default_factory=dict)
    redescribed: list[tuple[Known, str]] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)
    departures: list[Known] = field(default_factory=list)
    held_back: Counter[Path] = field(default_factory=Counter)
    """How many images of each folder seem gone, but stay until the user says so."""


def make_plan(catalogue: Catalogue | None, sources: Sequence[Source], allow_removal: bool) -> Plan:
    """With no catalogue, everything is new."""
    plan = Plan(sources)
    vacated: list[Known] = []
    present: Counter[Path] = Counter()
    for source in sources:
        rows = _rows(catalogue, "folders.path = ?", os.fsencode(source.folder))
        present[source.folder] = sum(row.state == "present" for row in rows)
        vacated += _compare(plan, source, rows)
    if plan.arrivals:
        _hash_possible_twins(catalogue, plan.arrivals)
        vacated = _follow_contents(catalogue, plan, vacated)

    taken = {(arrival.source.folder, arrival.entry.path) for arrival in plan.arrivals}
    lost = Counter(
        row.folder for row in vacated if row.state == "present" and (row.folder, row.path) not in taken
    )
    if not allow_removal:
        plan.held_back.update(
            {folder: count for folder, count in lost.items() if _is_mass(count, present[folder])}
        )
    for row in vacated:
        still_there = row.path is not None and row.state != "missing" and row.folder not in plan.held_back
        if still_there or (row.folder, row.path) in taken:
            plan.departures.append(row)
    return plan


def _compare(plan: Plan, source: Source, rows: list[Known]) -> list[Known]:
    """Sort a folder's files by size and time alone. Returns the rows whose file is surely not at its path."""
    by_path = {row.path: row for row in rows}
    for entry in source.listing.entries:
        row = by_path.pop(entry.path, None)
        if row is None or row.state == "missing" or (row.size, row.mtime_ns) != entry[1:]:
            plan.arrivals.append(Arrival(source, entry, row))
        elif row.state == "failed":
            plan.failed_before[source.folder / entry.path] = row.failure or ""
        elif row.state == "deleted":
            plan.deleted += 1
        else:
            given = row.given if source.manifest_missing else source.descriptions[entry.path].to_json()
            if given == row.given:
                plan.unchanged += 1
            else:
                plan.redescribed.append((row, given))
    unsure = source.listing.unreadable.keys() | source.listing.placeholders
    return [
        row for row in rows if row.path is None or (row.path in by_path and not _is_within(row.path, unsure))
    ]


def _hash_possible_twins(catalogue: Catalogue | None, arrivals: list[Arrival]) -> None:
    """Only a file with another's size can be a move or a copy. The rest are read once, to be encoded."""
    sizes = Counter(arrival.entry.size for arrival in arrivals)
    if catalogue:
        sizes.update(row[0] for row in catalogue.execute("SELECT size FROM files WHERE content IS NOT NULL"))

    def identify(arrival: Arrival) -> None:
        with (
            suppress(OSError),
            arrival.file.open("rb") as file,
        ):  # encoding meets the error again, and reports it
            arrival.hash = content_hash(file)

    suspects = [it for it in arrivals if sizes[it.entry.size] > 1 or (it.row and it.row.state == "deleted")]
    with ThreadPoolExecutor(4) as pool:
        for start in range(0, len(suspects), 256):  # in batches, so that Ctrl-C need not wait for them all
            list(pool.map(identify, suspects[start : start + 256]))


def _follow_contents(catalogue: Catalogue | None, plan: Plan, vacated: list[Known]) -> list[Known]:
    """An id follows its content if it can, and otherwise stays with its path. Returns the rows left over."""
    unsettled = [it for it in plan.arrivals if not (it.row and it.hash and it.row.content == it.hash)]
    free = {row.id: row for row in vacated} | {it.row.id: it.row for it in unsettled if it.row}
    candidates = defaultdict(list)
    for row in (*free.values(), *_gone_from_other_folders(catalogue, plan.sources, unsettled)):
        candidates[row.content].append(row)

    followed: dict[int, Known] = {}
    for closeness in (_whole_path, _file_name, _nothing):  # among copies, pair the most alike names first
        waiting = defaultdict(list)
        claimed = {row.id for row in followed.values()}
        for content, rows in candidates.items():
            for row in sorted(rows, key=lambda row: (row.state == "present", -row.id)):
                if content and row.id not in claimed:
                    waiting[content, closeness(row.path or "")].append(row)
        for index, arrival in enumerate(unsettled):
            if index not in followed and (
                rows := waiting.get((arrival.hash or "", closeness(arrival.entry.path)), [])
            ):
                followed[index] = rows.pop()
    for row in followed.values():
        free.pop(row.id, None)

    for index, arrival in enumerate(unsettled):
        if index in followed:
            arrival.row = followed[index]
        elif arrival.row:
            # Other bytes at a missing file's path are another picture; at a present one's, an edit of it.
            edited = arrival.row.state != "missing" or (
                arrival.hash is None and arrival.row.size == arrival.entry.size
            )
            arrival.row = free.pop(arrival.row.id, None) if edited else None
    return list(free.values())


def _gone_from_other_folders(
    catalogue: Catalogue | None, sources: Sequence[Source], arrivals: list[Arrival]
) -> Iterable[Known]:
    listed = {source.folder for source in sources if "" not in source.listing.unreadable}
    for content in {arrival.hash for arrival in arrivals if arrival.hash}:
        for row in _rows(catalogue, "content = ?", content):
            if row.folder not in listed and (row.path is None or _is_absent(row.folder / row.path)):
                yield row


def _rows(catalogue: Catalogue | None, condition: str, parameter: Any) -> list[Known]:
    if catalogue is None:
        return []
    folders = {
        id_: Path(os.fsdecode(path)) for id_, path in catalogue.execute("SELECT id, path FROM folders")
    }
    rows = catalogue.execute(
        f"""SELECT files.id, folder, files.path, size, mtime_ns, content, state, given, failure
            FROM files JOIN folders ON folders.id = folder WHERE {condition}""",
        [parameter],
    )
    return [
        Known(id_, folders[folder], path and os.fsdecode(path), *rest) for id_, folder, path, *rest in rows
    ]


def _is_mass(lost: int, present: int) -> bool:
    return (
        lost == present
        or lost >= ALWAYS_MASS_REMOVAL
        or lost > max(MASS_REMOVAL_FILES, MASS_REMOVAL_SHARE * present)
    )


def _is_within(path: str, places: set[str]) -> bool:
    while path and path not in places:
        path = path.rpartition("/")[0]
    return path in places


def _is_absent(file: Path) -> bool:
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _whole_path(path: str) -> str:
    return path


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _nothing(path: str) -> str:
    return ""
