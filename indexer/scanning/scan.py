"""Listing the images and videos under a folder, with an account of everything else."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from indexer.media.formats import suffix_of
from indexer.scanning.listing import Entry, Listing
from indexer.scanning.sidecar_names import SIDECAR_SUFFIXES, sidecars_by_name
from indexer.scanning.skipping import kind_of
from indexer.scanning.stacks import stack
from indexer.scanning.walk import Directory, Walk


def scan(
    folder: Path,
    exclude: Sequence[str] = (),
    skip: Collection[Path] = (),
    verdicts: Mapping[str, bool] | None = None,
) -> Listing:
    """List `folder`, without what matches a glob in `exclude`, and never entering a directory in `skip`."""
    return listing_of(folder, Walk(folder, exclude, skip), verdicts or {})


def listing_of(folder: Path, walk: Walk, verdicts: Mapping[str, bool]) -> Listing:
    """The listing of a walk. A RAW file or clip that is named like a still is opened, unless it has a verdict."""
    listing = Listing([], walk.unreadable, walk.passed_over.copy(), walk.placeholders)
    for directory in walk.directories:
        _add(listing, directory, walk.second_paths)
    for entry in sorted(walk.photo_details):
        listing.photo_details.setdefault(entry.path.rpartition("/")[0], []).append(entry)
    listing.entries.sort()
    stack(folder, listing, verdicts)
    return listing


def _add(listing: Listing, directory: Directory, second_paths: set[str]) -> None:
    prefix = directory.path_of("")
    pictures = {name: Entry(prefix + name, size, mtime_ns) for name, size, mtime_ns in directory.files}
    sidecars = {
        name: pictures.pop(name) for name in list(pictures) if name.lower().endswith(SIDECAR_SUFFIXES)
    }
    listing.entries.extend(it for it in pictures.values() if it.path not in second_paths)
    if sidecars:
        owned = sidecars_by_name(pictures, sidecars)
        listing.sidecars.update(
            (prefix + name, tuple(sidecars[it] for it in own)) for name, own in owned.items()
        )
        listing.passed_over.update(kind_of(suffix_of(it)) for it in set(sidecars).difference(*owned.values()))
