"""Reading a source: an indexed folder's files, with what their folders and manifests say of them."""

import hashlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from indexer.annotations.file_names import date_in_name
from indexer.catalogue.folders import FolderOptions
from indexer.description import Description
from indexer.errors import CollectionError
from indexer.hashing import file_hash
from indexer.manifest import read_manifest
from indexer.names import readable
from indexer.scanning.listing import Listing
from indexer.scanning.scan import listing_of
from indexer.scanning.walk import DEFAULT_MANIFESTS, Walk
from indexer.sync.folder_labels import describe_directories
from indexer.sync.store import CachedScan, ManifestReport
from models.location import Location


@dataclass(frozen=True)
class Source:
    """An indexed folder as it was just read. While `manifest_missing`, known files keep what the manifest last said."""

    folder: Path
    options: FolderOptions
    listing: Listing
    descriptions: dict[str, Description]
    manifest_missing: bool
    digest: str | None = None
    """A hash of all that was read. None if the folder or a manifest could not be."""
    cached: CachedScan | None = None
    """The last scan, if nothing has changed since. Then no file is listed or described."""
    reports: list[ManifestReport] = field(default_factory=list)
    columns: dict[str, frozenset[str]] = field(default_factory=dict)
    """By the path of each file that has a row, what its manifest has columns for."""

    @property
    def manifest(self) -> Path | None:
        return self.folder / self.options.manifest if self.options.manifest else None

    def sidecar_stamp(self, path: str) -> str:
        """A text that changes with a file's sidecars and the date in its name, but not when they only move."""
        parts = [
            f"{readable(it.path.rpartition('/')[2])} {it.size} {it.mtime_ns}"
            for it in self.listing.described_by(path)
        ]
        return "/".join([*parts, *(it.taken_at for it in date_in_name(path))])

    def given(self, path: str, before: str | None) -> str:
        """The description to store for a file, whose stored one is `before`."""
        return before if before is not None and self.manifest_missing else self.descriptions[path].given


@dataclass(frozen=True)
class SourceFile:
    file: Path
    label: str | None
    location: Location | None
    metadata: dict[str, str]


def read_source(
    folder: Path,
    options: FolderOptions,
    skip: Collection[Path] = (),
    verdicts: Callable[[], Mapping[str, bool]] = dict,
    cached: CachedScan | None = None,
) -> Source:
    """List and describe a folder. `verdicts` gives the last scan's verdicts on stacks."""
    walk = Walk(folder, options.exclude, skip, options.pdf)
    # A default manifest is remembered by its bare name, so that it follows the folder to a new place.
    if options.manifest is None or (
        options.manifest.lower() in DEFAULT_MANIFESTS and not (folder / options.manifest).exists()
    ):
        options = replace(options, manifest=min(walk.default_manifests, default=options.manifest))
    is_there = "" not in walk.unreadable
    file = folder / options.manifest if options.manifest else None
    is_missing = file is not None and not (is_there and file.exists())
    # Each manifest, with the directory that its paths start from. The folder's own takes the place of any other.
    manifests = {options.manifest: ""} if options.manifest and not is_missing else {}
    if options.manifest is None:
        manifests = {path: path.rpartition("/")[0] for path in sorted(walk.imagefolder_manifests)}
    digest = _digest(walk, options, [folder / it for it in manifests]) if is_there else None

    if cached and cached.digest == digest:
        listing = Listing([], walk.unreadable, Counter(cached.passed_over), walk.placeholders)
        return Source(folder, options, listing, {}, is_missing, digest, cached, cached.reports)
    listing = listing_of(folder, walk, verdicts())
    parents = {entry.path: entry.path.rpartition("/")[0] for entry in listing.entries}
    by_directory = describe_directories(set(parents.values()), options.labels == "folder")
    descriptions = {path: by_directory[parent] for path, parent in parents.items()}
    source = Source(folder, options, listing, descriptions, is_missing, digest)
    for manifest, directory in manifests.items():
        _apply_manifest(source, manifest, directory)
    return source


def _digest(walk: Walk, options: FolderOptions, manifests: list[Path]) -> str | None:
    """A hash of a folder's state. It includes the version, since another may read the same files otherwise."""
    try:
        read = version("lookalike"), walk.digest(), options, [(it, file_hash(it)) for it in manifests]
    except OSError:  # reading the manifest will say why
        return None
    return hashlib.sha256(ascii(read).encode()).hexdigest()


def _apply_manifest(source: Source, manifest_path: str, directory: str) -> None:
    manifest, prefix = read_manifest(source.folder / manifest_path), directory and f"{directory}/"
    entries = source.listing.entries  # sorted, so a directory's are adjacent
    start, end = (
        bisect_left(entries, it, key=lambda entry: entry.path) for it in (prefix, f"{prefix}\U0010ffff")
    )
    paths = [entry.path.removeprefix(prefix) for entry in entries[start:end]]
    rows, unmatched = manifest.match(paths, source.folder / directory)
    for path, row in rows.items():
        before = source.descriptions[prefix + path]
        label = row.label if manifest.has_labels else before.label
        metadata = before.metadata | row.metadata
        source.descriptions[prefix + path] = Description(
            label, row.location, row.external_id, metadata, row.taken_at, row.tags, row.numbers, is_row=True
        )
        source.columns[prefix + path] = manifest.columns
    faults = [(fault.line, fault.cause) for fault in manifest.faults]
    source.reports.append(
        ManifestReport(
            manifest_path, [(it.line, it.path) for it in unmatched], faults, manifest.legacy_encoding
        )
    )


def labelled_files(folder: Path) -> list[SourceFile]:
    """A folder's files as `index` would describe them by default, for evaluations and experiments."""
    source = read_source(folder, FolderOptions())
    if "" in source.listing.unreadable:
        raise CollectionError(
            f"The folder {readable(folder)} cannot be read: {source.listing.unreadable['']}."
        )
    return [
        SourceFile(folder / path, it.label, it.location, it.metadata)
        for path, it in source.descriptions.items()
    ]
