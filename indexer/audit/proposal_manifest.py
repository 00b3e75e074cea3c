"""Proposals as a manifest. It replaces a folder's own manifest, so it repeats that one's rows."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from indexer.catalogue import proposed
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.folders import known_folders
from indexer.description import Description
from indexer.errors import CollectionError
from indexer.names import is_same, readable
from indexer.spreadsheet import inert, writing_rows


def check_target(catalogue: Catalogue, file: Path) -> None:
    """Refuse a target that cannot be written, or is a manifest in use, whose unindexed rows would be lost."""
    if not file.parent.is_dir() or file.is_dir():
        raise CollectionError(f"{readable(file)} cannot be written. Name a file in a folder that exists.")
    for folder, known in known_folders(catalogue).items():
        if known.options.manifest and is_same(folder / known.options.manifest, file):
            raise CollectionError(
                f"{readable(file)} is the manifest of {readable(folder)}. Name another file."
            )


def write_manifest(
    catalogue: Catalogue, file: Path, gap: proposed.Gap, proposals: Mapping[int, Description]
) -> int:
    """Write the `proposals` first, in their order. Returns how many got a row: an upload has no path, so gets none."""
    with catalogue.reading():
        rows = dict(_rows(catalogue, proposals))
    first = [rows.pop(image_id) for image_id in proposals if image_id in rows]
    ordered = [*first, *rows.values()]
    own = ["label"] + ["lat", "lon"] * (gap == "location")
    said = [*proposals.values(), *(it for _, it in ordered)]
    headings = list(dict.fromkeys([*own, *(heading for it in said for heading in _cells(it))]))
    with writing_rows(file) as write_row:
        write_row(["path", *headings])
        for path, description in ordered:
            write_row([path if inert(path) == path else f"./{path}", *map(_cells(description).get, headings)])
    return len(first)


def _rows(
    catalogue: Catalogue, proposals: Mapping[int, Description]
) -> Iterator[tuple[int, tuple[str, Description]]]:
    """Each image's id, path and description. The path is absolute if the collection has several folders."""
    folders = known_folders(catalogue)
    for folder, known in folders.items():
        for image_id, path, given in proposed.as_given(catalogue, known.id):
            if image_id in proposals or known.options.manifest:
                name = readable(folder / os.fsdecode(path) if len(folders) > 1 else os.fsdecode(path))
                yield image_id, (name, proposals.get(image_id, Description()).over(given))


def _cells(said: Description) -> dict[str, object]:
    cells = {
        "label": said.label,
        **(vars(said.location) if said.location else {}),
        "external_id": said.external_id,
    }
    return {heading: cell for heading, cell in (cells | said.metadata).items() if cell is not None}
