"""Queries that are sentences: a manifest with a `text` column in place of `path`."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import CollectionError
from indexer.manifest.table import Cells, ManifestError, readings
from indexer.names import readable


@dataclass(frozen=True)
class Sentence:
    text: str
    label: str | None


def query_sentences(folder: Path) -> list[Sentence]:
    """In the manifest's order, which numbers them. Empty unless it has `text` and no `path`."""
    for manifest in sorted(
        it for it in folder.iterdir() if it.name.lower() in ("manifest.csv", "manifest.xlsx")
    ):
        try:
            for table in readings(manifest).tables:
                if sentences := _sentences(table):
                    return sentences
        except ManifestError as error:
            raise CollectionError(f"Manifest {readable(manifest)}: {error}") from error
    return []


def _sentences(table: Iterator[Cells]) -> list[Sentence]:
    rows = (cells for _, cells in table if any(cells))
    headings = [cell.lower() for cell in next(rows, [])]
    if "text" not in headings or "path" in headings:
        return []
    named = (dict(zip(headings, cells, strict=False)) for cells in rows)
    return [
        Sentence(row.get("text", ""), unicodedata.normalize("NFC", row.get("label", "")) or None)
        for row in named
    ]
