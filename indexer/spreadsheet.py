"""Writing CSV files that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

# What a spreadsheet would run as a formula. A plain negative number is none.
_FORMULA = re.compile(r"(?!-\d+([.,]\d+)?\Z)\s*[=+\-@]|[\t\r]")


@contextmanager
def writing_rows(file: Path) -> Iterator[Callable[[Iterable[object]], object]]:
    """Yields a function that writes one row, and flushes it."""
    with file.open("w", buffering=1, encoding="utf-8-sig", newline="") as table:  # Excel needs the BOM
        # All text is quoted, so that it stays in its cell where the separator is a semicolon too.
        writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
        yield lambda row: writer.writerow(map(inert, row))


def inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def without_guard(cell: str) -> str:
    """The text that `inert` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
