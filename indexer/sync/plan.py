"""Working out what has changed in the folders, and which files are surely gone. It writes nothing."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from indexer.catalogue import file_rows
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.file_rows import Known
from indexer.catalogue.folders import known_folders, stacks
from indexer.hashing import content_hash
from indexer.progress import Progress, no_progress
from indexer.sync.identity import Arrival, identify
from indexer.sync.sources import Source

# A folder that loses all its images, or more than both of these, may be a drive that is not mounted.
MASS_REMOVAL_SHARE = 0.25
MASS_REMOVAL_FILES = 20
# This many at once is a mass removal in a folder of any size.
ALWAYS_MASS_REMOVAL = 1000
# Threads that hash files: enough to hide a network drive's delay.
READERS = 4
# The bytes in one thread's batch of files. Larger batches cost less, and report progress less often.
READ_AT_ONCE = 8_000_000


@dataclass
class Plan:
    """What an update is to do. `arrivals` are new or changed files, and `departures` the rows of removed ones."""

    sources: Sequence[Source]
    unchanged: int = 0
    deleted: int = 0
    """Files that are still in their folder, but were deleted from the collection."""
    failed_before: dict[Path, str] = field(default_factory=dict)
    redescribed: list[tuple[Known, str]] = field(default_factory=list)
    reannotated: int = 0
    """Unchanged files whose sidecars have changed."""
    unread: int = 0
    """Files whose annotations have never been read."""
    restacked: list[Source] = field(default_factory=list)
    """The sources whose verdicts on stacks are to be remembered."""
    stacked_under: dict[int, tuple[Path, str]] = field(default_factory=dict)
    """By a departure's id, the folder and path of the still that it is now stacked under."""
    arrivals: list[Arrival] = field(default_factory=list)
    departures: list[Known] = field(default_factory=list)
    held_back: Counter[Path] = field(default_factory=Counter)
    """How many images of each folder seem gone, but stay until the user says so."""

    @property
    def has_work(self) -> bool:
        return any(
            (self.arrivals, self.departures, self.redescribed, self.reannotated, self.unread, self.restacked)
        )


def make_plan(
    catalogue: Catalogue | None,
    sources: Sequence[Source],
    allow_removal: bool,
    progress: Progress = no_progress,
) -> Plan:
    """Compare the sources with the catalogue. Without one, every file is new."""
    plan = Plan(sources)
    vacated: list[Known] = []
    for source in sources:
        if source.cached:
            plan.unchanged += source.cached.unchanged
            plan.deleted += source.cached.deleted
            plan.failed_before |= {source.folder / path: why for path, why in source.cached.failed.items()}
        else:
            vacated += compare(
                plan, source, file_rows.in_folder(catalogue, source.folder) if catalogue else []
            )
    if catalogue:
        plan.unread += len(file_rows.unread_uploads(catalogue))
    plan.restacked = [
        it
        for it in sources
        if it.listing.entries and it.listing.verdicts != (stacks(catalogue, it.folder) if catalogue else {})
    ]
    displaced = [it.row for it in plan.arrivals if it.row]
    if plan.arrivals:
        _hash_possible_copies(catalogue, plan.arrivals, progress)
        identify(plan.arrivals, _may_have_moved(catalogue, plan, vacated))

    found = {it.row.id for it in plan.arrivals if it.row}
    gone = [row for row in vacated if row.id not in found and row.is_expected]
    stacked = {
        (source.folder, companion.path): (source.folder, path)
        for source in sources
        for path, companions in source.listing.companions.items()
        for companion in companions
    }
    plan.stacked_under = {
        row.id: still for row in gone if (still := stacked.get((row.folder, row.path or "")))
    }
    plan.departures = [
        row for row in gone if row.id in plan.stacked_under
    ]  # still there, and so no sign of a lost drive
    gone = [row for row in gone if row.id not in plan.stacked_under]
    if not allow_removal:
        for source in sources:
            lost = [row for row in gone if row.folder == source.folder and row.state == "present"]
            if lost and _is_mass(lost, _present_in(catalogue, source.folder)):
                plan.held_back[source.folder] = len(lost)
    plan.departures += [row for row in gone if row.folder not in plan.held_back]
    plan.departures += [row for row in displaced if row.id not in found]
    return plan


def compare(plan: Plan, source: Source, rows: list[Known]) -> list[Known]:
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
        elif (given := source.given(entry.path, row.given)) != row.given:
            plan.redescribed.append((row, given))
        elif row.sidecars not in (None, source.sidecar_stamp(entry.path)):
            plan.reannotated += 1
        else:
            plan.unchanged += 1
            plan.unread += row.sidecars is None
    unsure = source.listing.unreadable.keys() | source.listing.placeholders
    return [
        row for row in rows if row.path is None or (row.path in by_path and not _is_within(row.path, unsure))
    ]


def _hash_possible_copies(catalogue: Catalogue | None, arrivals: list[Arrival], progress: Progress) -> None:
    """Hash the files that have another's size, since only those can be moves or copies."""
    sizes = Counter(arrival.entry.size for arrival in arrivals)
    if catalogue:
        sizes.update(file_rows.sizes(catalogue))
    hash_arrivals([it for it in arrivals if sizes[it.entry.size] > 1 or it.change == "deleted"], progress)


def hash_arrivals(arrivals: list[Arrival], progress: Progress) -> None:
    from multiprocessing.pool import ThreadPool

    batches: list[list[Arrival]] = []
    bytes_left = 0
    for arrival in arrivals:
        if bytes_left <= 0:
            batches.append([])
            bytes_left = READ_AT_ONCE
        batches[-1].append(arrival)
        bytes_left -= max(arrival.entry.size, READ_AT_ONCE // 100)
    with ThreadPool(READERS) as pool:  # unlike an executor, it lets Ctrl-C leave a long video half read
        done = 0
        for count in pool.imap_unordered(_hash_each, batches):
            done += count
            progress("Comparing", done, len(arrivals))


def _hash_each(arrivals: list[Arrival]) -> int:
    for arrival in arrivals:
        # Encoding meets the same error, and reports it.
        with suppress(OSError), arrival.file.open("rb", buffering=0) as file:
            arrival.hash = content_hash(file)
    return len(arrivals)


def _may_have_moved(catalogue: Catalogue | None, plan: Plan, vacated: list[Known]) -> list[Known]:
    """The rows whose file has left its place, in these folders or in the collection's others."""
    hashes = {it.hash for it in plan.arrivals if it.hash}
    listed = {
        source.folder for source in plan.sources if not (source.cached or "" in source.listing.unreadable)
    }
    rows = [row for row in vacated if row.folder in listed and row.content in hashes]
    if catalogue and known_folders(catalogue).keys() - listed:
        rows += [
            row
            for row in file_rows.with_contents(catalogue, hashes)
            if row.folder not in listed and (row.path is None or _is_absent(row.folder / row.path))
        ]
    # A vanished folder was renamed only if most of it has turned up. Otherwise its drive may just be away.
    turned_up = Counter(row.folder for row in rows if row.state == "present")
    offline = {
        folder
        for folder, count in turned_up.items()
        if _is_empty(folder) and 2 * count <= _present_in(catalogue, folder)
    }
    return [row for row in rows if row.folder not in offline]


def _is_mass(lost: list[Known], present: int) -> bool:
    return (
        len(lost) == present
        or len(lost) >= ALWAYS_MASS_REMOVAL
        or len(lost) > max(MASS_REMOVAL_FILES, MASS_REMOVAL_SHARE * present)
        or _behind_a_mount_point(lost) > MASS_REMOVAL_FILES
    )


def _behind_a_mount_point(lost: list[Known]) -> int:
    """How many lost files lay below a subfolder that is now empty, as the mount point of an offline drive is."""
    parents = Counter((row.folder / (row.path or "")).parent for row in lost)
    return sum(
        count
        for parent, count in parents.items()
        if _is_empty(next((place for place in (parent, *parent.parents) if not _is_absent(place)), parent))
    )


def _present_in(catalogue: Catalogue | None, folder: Path) -> int:
    return file_rows.count_present(catalogue, folder) if catalogue else 0


def _is_within(path: str, places: set[str]) -> bool:
    while path and path not in places:
        path = path.rpartition("/")[0]
    return path in places


def _is_absent(file: Path) -> bool:
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _is_empty(folder: Path) -> bool:
    with suppress(OSError), os.scandir(folder) as items:
        return not any(items)
    return True
