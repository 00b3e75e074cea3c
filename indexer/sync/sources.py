"""A folder as its owner describes it: the files, with labels and places from their folders and a manifest."""

import os
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from indexer.description import Description
from indexer.errors import CollectionError
from indexer.manifest import Row, RowFault, read_manifest
from indexer.names import readable
from indexer.store.folders import FolderOptions
from indexer.sync.listing import Listing
from indexer.sync.scan import scan
from models.location import Location

DEFAULT_MANIFESTS = ("manifest.csv", "manifest.xlsx")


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

    @property
    def manifest(self) -> Path | None:
        return self.folder / self.options.manifest if self.options.manifest else None

    def sidecar_stamp(self, path: str) -> str:
        """It changes whenever a file's sidecars do, but not when they move along with it."""
        sidecars = self.listing.sidecars.get(path, ())
        return "/".join(f"{readable(it.path.rpartition('/')[2])} {it.size} {it.mtime_ns}" for it in sidecars)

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
    verdicts: Mapping[str, bool] | None = None,
) -> Source:
    """`verdicts` are those of the last scan."""
    listing = scan(folder, options.exclude, skip, verdicts or {})
    by_folder = options.labels == "folder"
    descriptions = {
        entry.path: _named_after(entry.path.rpartition("/")[0] if by_folder else "")
        for entry in listing.entries
    }
    if options.manifest is None or (
        _is_default(options.manifest) and not (folder / options.manifest).exists()
    ):
        options = replace(options, manifest=_default_manifest(folder) or options.manifest)
    # A default manifest is remembered by its bare name, so that it follows the folder to a new place.
    file = folder / options.manifest if options.manifest else None
    if file is None or "" in listing.unreadable or not file.exists():
        return Source(folder, options, listing, descriptions, [], manifest_missing=file is not None)

    manifest = read_manifest(file)
    rows, unmatched = manifest.match(descriptions, folder)
    for path, row in rows.items():
        label = row.label if manifest.has_labels else descriptions[path].label
        descriptions[path] = Description(
            label and _composed(label), row.location, row.external_id, row.metadata, row.taken_at, row.tags
        )
    return Source(
        folder,
        options,
        listing,
        descriptions,
        unmatched,
        manifest_missing=False,
        row_faults=manifest.faults,
        legacy_encoding=manifest.legacy_encoding,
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


def _default_manifest(folder: Path) -> str | None:
    try:
        return min(filter(_is_default, os.listdir(folder)), default=None)  # noqa: PTH208, as paths are slower
    except OSError:
        return None


def _is_default(name: str) -> bool:
    return name.lower() in DEFAULT_MANIFESTS
