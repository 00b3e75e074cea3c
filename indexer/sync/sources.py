"""A folder as its owner describes it: the files, with labels and places from their folders and a manifest."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

from indexer.annotations.file_names import date_in_name
from indexer.catalogue.folders import FolderOptions
from indexer.description import Description
from indexer.errors import CollectionError
from indexer.hashing import file_hash
from indexer.manifest import Manifest, Row, RowFault, read_manifest
from indexer.names import readable
from indexer.scanning.listing import Listing
from indexer.scanning.scan import listing_of
from indexer.scanning.walk import DEFAULT_MANIFESTS, Walk
from indexer.sync.scan_cache_store import Settled
from models.location import Location


@dataclass(frozen=True)
class Source:
    """`options` are those to remember. While `manifest_missing`, known files keep what it last said."""

    folder: Path
    options: FolderOptions
    listing: Listing
    descriptions: dict[str, Description]
    unmatched_rows: list[Row]
    manifest_missing: bool
    row_faults: tuple[RowFault, ...] = ()
    legacy_encoding: str | None = None
    digest: str | None = None
    """Of all that was read. None if the folder or its manifest could not be."""
    settled: Settled | None = None
    """Where nothing has changed, this stands in for the files, and none is listed or described."""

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
        """What the catalogue is to keep of a file's description, where it has kept `before`."""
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
    settled: Settled | None = None,
) -> Source:
    """`verdicts` gives those of the last scan."""
    walk = Walk(folder, options.exclude, skip)
    # A default manifest is remembered by its bare name, so that it follows the folder to a new place.
    if options.manifest is None or (
        options.manifest.lower() in DEFAULT_MANIFESTS and not (folder / options.manifest).exists()
    ):
        options = replace(options, manifest=min(walk.default_manifests, default=options.manifest))
    is_there = "" not in walk.unreadable
    file = folder / options.manifest if options.manifest else None
    is_missing = file is not None and not (is_there and file.exists())
    manifest = None if is_missing else file
    digest = _digest(walk, options, manifest) if is_there else None

    if settled and settled.digest == digest:
        listing = Listing([], walk.unreadable, Counter(settled.passed_over), walk.placeholders)
        unmatched = [Row(line, path, None, None, None, {}) for line, path in settled.unmatched_rows]
        faults = tuple(RowFault(*it) for it in settled.row_faults)
        return Source(
            folder,
            options,
            listing,
            {},
            unmatched,
            is_missing,
            faults,
            settled.legacy_encoding,
            digest,
            settled,
        )
    listing = listing_of(folder, walk, verdicts())
    by_folder = options.labels == "folder"
    descriptions = {
        entry.path: _named_after(entry.path.rpartition("/")[0] if by_folder else "")
        for entry in listing.entries
    }
    source = Source(folder, options, listing, descriptions, [], is_missing, digest=digest)
    return _with_manifest(source, read_manifest(manifest)) if manifest else source


def _digest(walk: Walk, options: FolderOptions, manifest: Path | None) -> str | None:
    """With the version, since another may read the same files otherwise."""
    try:
        read = version("lookalike"), walk.digest(), options, manifest and file_hash(manifest)
    except OSError:  # reading the manifest will say why
        return None
    return hashlib.sha256(ascii(read).encode()).hexdigest()


def _with_manifest(source: Source, manifest: Manifest) -> Source:
    descriptions = source.descriptions
    rows, unmatched = manifest.match(descriptions, source.folder)
    for path, row in rows.items():
        label = row.label if manifest.has_labels else descriptions[path].label
        descriptions[path] = Description(
            label and _composed(label), row.location, row.external_id, row.metadata, row.taken_at, row.tags
        )
    return replace(
        source, unmatched_rows=unmatched, row_faults=manifest.faults, legacy_encoding=manifest.legacy_encoding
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


@lru_cache(1024)
def _named_after(parent: str) -> Description:
    return Description(_composed(readable(parent.rpartition("/")[2])) or None)


def _composed(label: str) -> str:
    return unicodedata.normalize("NFC", label)
