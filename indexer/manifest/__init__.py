"""Manifests: a spreadsheet that gives files their labels, locations, dates, tags, keys and metadata."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from indexer.manifest.columns import Columns, likeness_to_headings
from indexer.manifest.rows import Manifest, Row, RowFault
from indexer.manifest.table import Cells, ManifestError, readings

__all__ = ["Manifest", "ManifestError", "Row", "RowFault", "read_manifest"]

# Titles and notes may stand above the headings.
MOST_ROWS_TO_HEADINGS = 50


def read_manifest(path: Path) -> Manifest:
    """Read a CSV or XLSX file, judged by its content. Raises ManifestError, also if it cannot be opened."""
    try:
        found = readings(path)
        return replace(_parse(_table_from_headings(found.tables)), legacy_encoding=found.legacy_encoding)
    except OSError as error:
        raise ManifestError(f"Manifest {path}: {error.strerror or error}.") from error
    except ManifestError as error:
        raise ManifestError(f"Manifest {path}: {error}") from error


def _table_from_headings(tables: Iterator[Iterator[Cells]]) -> Iterator[Cells]:
    """The rows of the reading whose headings name the most known columns, from those headings on."""
    best, table = 0, None
    for rows in tables:
        top: list[Cells] = []
        rest: Iterator[Cells] = rows
        try:
            top.extend(itertools.islice(rows, MOST_ROWS_TO_HEADINGS))
        except ManifestError as error:  # it matters only if this reading proves to be the right one
            rest = _raising(error)
        for place, (_, cells) in enumerate(top):
            if (likeness := likeness_to_headings(cells)) > best:
                best, table = likeness, itertools.chain(top[place:], rest)
    if table is None:
        raise ManifestError(f"none of its first {MOST_ROWS_TO_HEADINGS} rows has the heading 'path'.")
    return table


def _raising(error: ManifestError) -> Iterator[Cells]:
    yield from ()
    raise error


def _parse(table: Iterator[Cells]) -> Manifest:
    line, headings = next(table)
    rows: list[Row] = []
    by_path: dict[str, Row] = {}
    by_key: dict[str, Row] = {}
    faults: list[RowFault] = []

    def note(cause: str) -> None:
        faults.append(RowFault(line, cause))

    try:
        columns = Columns.of(headings)
        if "taken_at" in columns.fields:
            table, ahead = itertools.tee(table)
            columns = columns.with_order_of_dates(cells for _, cells in ahead)
        for line, cells in table:
            if not any(cells) or cells == headings:
                continue
            row = columns.read(line, cells, note)
            if row.path and (first := by_path.setdefault(row.path, row)) is not row:
                if replace(first, line=line) != row:
                    raise ValueError(f"it disagrees with row {first.line} about {row.path!r}")
                continue
            if row.external_id and (first := by_key.setdefault(row.external_id, row)) is not row:
                raise ValueError(f"the external_id {row.external_id!r} is already that of row {first.line}")
            rows.append(row)
    except ValueError as error:
        raise ManifestError(f"row {line}: {error}.") from error
    return Manifest(rows, has_labels="label" in columns.fields, faults=tuple(faults))
