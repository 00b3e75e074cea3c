"""Manifests: a spreadsheet that gives files their labels, locations, dates, tags, keys and metadata."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from indexer.manifest.amounts import with_numbers
from indexer.manifest.columns import Columns, heading_score
from indexer.manifest.products import is_shop_export, with_product_cells
from indexer.manifest.rows import Manifest, Row, RowFault
from indexer.manifest.table import Cells, ManifestError, readings

__all__ = ["Manifest", "ManifestError", "Row", "RowFault", "read_manifest"]

# Titles and notes may stand above the headings.
MOST_ROWS_TO_HEADINGS = 50

_SUFFIX = re.compile(r"\.[a-z]\w+|\.3gp", re.IGNORECASE)


def read_manifest(path: Path) -> Manifest:
    """Read a CSV, XLSX or JSON Lines file. Raises ManifestError, also if it cannot be opened."""
    try:
        found = readings(path)
        return replace(_parse(_table_from_headings(found.tables)), legacy_encoding=found.legacy_encoding)
    except OSError as error:
        raise ManifestError(f"Manifest {path}: {error.strerror or error}.") from error
    except ManifestError as error:
        raise ManifestError(f"Manifest {path}: {error}") from error


def _table_from_headings(tables: Iterator[Iterator[Cells]]) -> Iterator[Cells]:
    """The rows of the reading whose headings name the most known columns, from those headings on."""
    best, table = (0, 0, 0), None
    for rows in tables:
        top: list[Cells] = []
        rest: Iterator[Cells] = rows
        try:
            top.extend(itertools.islice(rows, MOST_ROWS_TO_HEADINGS))
        except ManifestError as error:  # it matters only if this reading proves to be the right one
            rest = _raising(error)
        for place, (_, cells) in enumerate(top):
            if (score := heading_score(cells)) > best:
                best, table = score, itertools.chain(top[place:], rest)
    if table is None:
        raise ManifestError(
            f"none of its first {MOST_ROWS_TO_HEADINGS} rows has the heading 'path' or 'image'."
        )
    return table


def _raising(error: ManifestError) -> Iterator[Cells]:
    yield from ()
    raise error


def _parse(table: Iterator[Cells]) -> Manifest:
    line, headings = next(table)
    faults: list[RowFault] = []
    claims: list[tuple[int, Row]] = []

    def note(cause: str) -> None:
        faults.append(RowFault(line, cause))

    try:
        columns = Columns.of(headings)
        body = [(line, cells) for line, cells in table if any(cells) and cells != headings]
        columns = columns.with_order_of_dates(cells for _, cells in body)
        for line, cells in with_product_cells(columns, body):
            claims += _read_row(columns, line, cells, note)
    except ValueError as error:
        raise ManifestError(f"row {line}: {error}.") from error
    rows = with_numbers(_one_row_a_picture(claims, columns, faults), faults.append)
    in_order = sorted(dict.fromkeys(faults), key=lambda fault: fault.line)
    return Manifest(rows, "label" in columns.fields, tuple(in_order), columns=columns.describing)


def _read_row(
    columns: Columns, line: int, cells: list[str], note: Callable[[str], None]
) -> list[tuple[int, Row]]:
    """A row for each picture in the cells, with its rank among them. A bad row that names no file is left out."""
    pictures = columns.pictures_in(cells)
    if not pictures:
        if not is_shop_export(columns):
            note("it names no picture, and is left out")
        return []
    try:
        row = columns.read(line, cells, note)
    except ValueError as error:
        if any(_SUFFIX.search(path) for _, path in pictures):
            raise
        note(f"{error}. It names no file, as a row of totals does not, and is left out")
        return []
    if len(pictures) > 1 and row.external_id:  # a key is one image's, so the others get it only as metadata
        row = replace(row, metadata=row.metadata | {"external_id": row.external_id})
    return [
        (rank, replace(row, path=path, external_id=None if place else row.external_id))
        for place, (rank, path) in enumerate(pictures)
    ]


def _one_row_a_picture(claims: list[tuple[int, Row]], columns: Columns, faults: list[RowFault]) -> list[Row]:
    """Products may share a picture: it goes to the first that ranks it best. Rows of a `path` must agree."""
    by_path: dict[str, Row] = {}
    by_key: dict[str, Row] = {}
    shares_pictures = is_shop_export(columns)
    for rank, row in sorted(claims, key=lambda claim: claim[0]):
        if (first := by_path.setdefault(row.path, row)) is row:
            if row.external_id and (first := by_key.setdefault(row.external_id, row)) is not row:
                raise ManifestError(
                    f"row {row.line}: the external_id {row.external_id!r} is already that of row {first.line}."
                )
        elif first.line != row.line and replace(first, line=row.line) != row:
            if "path" in columns.fields and not rank and _SUFFIX.search(row.path):
                raise ManifestError(f"row {row.line}: it disagrees with row {first.line} about {row.path!r}.")
            if not shares_pictures:
                faults.append(RowFault(row.line, f"{row.path!r} is described by row {first.line} instead"))
    return sorted(by_path.values(), key=lambda row: row.line)
