"""The cells of a CSV, XLSX or JSON Lines file, as the text that its author saw."""

import csv
import datetime
import io
import itertools
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import cchardet

# Of the file, and of a workbook once unpacked: several million rows.
MOST_BYTES = 1 << 30
# Of JSON Lines, whose every key becomes a column of every row.
MOST_KEYS = 1000

# Characters that pasting and exporting leave behind, and that nobody sees in a cell.
_UNSEEN = str.maketrans({"\xa0": " ", "\0": None, "\u200b": None, "\ufeff": None})

# How a workbook spells a carriage return, among others: _x000D_.
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")

# Stands for a formula with no stored result. No cell's text can equal it, as NUL is taken out of them.
UNCALCULATED = "\0"

Cells = tuple[int, list[str]]  # a row's number, and its cells


class ManifestError(Exception):
    """A manifest that cannot be read without guessing. The message names the row and the cause."""


@dataclass(frozen=True)
class Readings:
    """Each table that a file might hold: one per sheet of a workbook, or per delimiter of a text."""

    tables: Iterator[Iterator[Cells]]
    legacy_encoding: str | None = None


def readings(path: Path) -> Readings:
    _check_size(path.stat().st_size)
    data = path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ManifestError("it is an old .xls workbook, or has a password. Save it as XLSX or CSV.")
    if data.startswith(b"PK\x03\x04"):
        return Readings(_sheets(data))
    if path.suffix.lower() == ".jsonl":
        return Readings(iter([_json_lines(data)]))
    # Of 126 manifests in Western, Central European, Cyrillic and Japanese code pages, cchardet misread 11,
    # chardet 49 and charset-normalizer 61.
    encoding = str(cchardet.detect(data)["encoding"] if data else "ASCII")
    try:
        text = data.decode(encoding).translate(_UNSEEN)
    except (LookupError, UnicodeDecodeError) as error:
        raise ManifestError(
            "it is not a workbook, nor text in a known encoding. Save it as CSV UTF-8."
        ) from error
    tables = (_delimited(text, delimiter) for delimiter in ",;\t|")
    return Readings(tables, None if encoding.upper().startswith(("UTF", "ASCII")) else encoding)


def _delimited(text: str, delimiter: str) -> Iterator[Cells]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise ManifestError(
                f"row {line} has a cell longer than the limit of {csv.field_size_limit():,} characters"
                + (", or an unclosed quotation mark." if reader.line_num > line else ".")
            ) from error
        raise ManifestError(f"row {line} has a stray or unclosed quotation mark ({error}).") from error


def _json_lines(data: bytes) -> Iterator[Cells]:
    """Each line's object as a row, under the keys of them all."""
    objects: dict[int, dict[str, object]] = {}
    for line, text in enumerate(data.splitlines(), start=1):
        if text.strip():
            try:
                objects[line] = {**json.loads(text)}
            except (ValueError, TypeError, RecursionError) as error:
                raise ManifestError(f"row {line} is not a JSON object.") from error
    keys = list(dict.fromkeys(key for it in objects.values() for key in it))
    if len(keys) > MOST_KEYS:
        raise ManifestError(f"it has more than the limit of {MOST_KEYS:,} different keys.")
    rows = ((line, [_as_cell(it.get(key)) for key in keys]) for line, it in objects.items())
    return itertools.chain([(1, [*map(_as_cell, keys)])], rows)


def _as_cell(value: object) -> str:
    """A JSON value as text. A list of texts is joined as a cell of tags is."""
    if isinstance(value, list) and all(isinstance(it, str) for it in value):
        value = "; ".join(value)
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode().translate(_UNSEEN).strip()


def _sheets(data: bytes) -> Iterator[Iterator[Cells]]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    try:
        _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        written, stored = (
            cache(partial(openpyxl.load_workbook, io.BytesIO(data), read_only=True, data_only=values))
            for values in (False, True)
        )
        for place, sheet in enumerate(written().worksheets):
            if sheet.sheet_state == "visible":
                rows = [[_as_written(cell) for cell in row] for row in _rows_of(sheet)]
                if any(UNCALCULATED in row for row in rows):
                    _fill_in_results(rows, stored().worksheets[place])
                yield enumerate(rows, start=1)
    except ManifestError:
        raise
    except Exception as error:  # openpyxl passes on the errors of zip, XML and its own models
        raise ManifestError(f"it is damaged, or not an XLSX workbook ({error}).") from error


def _rows_of(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state them wrongly
    yield from sheet.iter_rows()


def _as_written(cell: Any) -> str:
    return UNCALCULATED if cell.data_type == "f" else _as_shown(cell.value, cell.number_format)


def _fill_in_results(rows: list[list[str]], sheet: Any) -> None:
    """Put in each formula's stored result. An empty result has a type, which one never calculated lacks."""
    for row, cells in zip(rows, _rows_of(sheet), strict=True):
        for column, cell in enumerate(cells):
            if row[column] == UNCALCULATED and (cell.value is not None or cell.data_type != "n"):
                row[column] = _as_shown(cell.value, cell.number_format)


def _as_shown(value: object, number_format: str | None) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if float(value).is_integer():
            padded = re.fullmatch("0+", number_format or "")  # the format 00000 shows 42 as 00042
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
    text = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), str(value))
    return text.replace("\r\n", "\n").translate(_UNSEEN).strip()


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ManifestError(f"it is larger than the limit of {MOST_BYTES >> 30} GB.")
