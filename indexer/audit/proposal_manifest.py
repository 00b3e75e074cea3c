"""Proposals as a manifest. It takes the place of a folder's own, so it repeats all that that one says."""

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
    """Before the work begins. A manifest in use may have rows for files that the collection has not seen."""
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
    """The `proposals` come first, in their order. Returns how many have a row: an upload has no path for one."""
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
    """By image id. Among several folders, only a whole path says which is meant."""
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
