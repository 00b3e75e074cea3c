"""The cells of a CSV or XLSX file, as the text that its author saw."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path

import chardet

# Of the file, and of a workbook once unpacked: several million rows.
MOST_BYTES = 1 << 30

# Unicode, and what Excel saves on Western Windows. A few accents cannot be told from other code pages' letters.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# No Western word has five accented letters in a row, but Cyrillic or Asian text read as Western does.
_NOT_WESTERN = re.compile(r"[^\0-\x7f]{5}")

# Characters that pasting and exporting leave behind, and that nobody sees in a cell.
_UNSEEN = str.maketrans({"\xa0": " ", "\0": None, "\u200b": None, "\ufeff": None})

Cells = tuple[int, list[str]]  # a row's number, and its cells


class ManifestError(Exception):
    """The manifest cannot be read without guessing. The message names the row and the cause."""


def readings(path: Path) -> Iterator[Iterator[Cells]]:
    """Each table that the file might hold: one per sheet of a workbook, or per delimiter of a text."""
    _check_size(path.stat().st_size)
    data = path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ManifestError("it is an old .xls workbook, or has a password. Save it as XLSX or CSV.")
    if data.startswith(b"PK\x03\x04"):
        return _sheets(data)
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    try:
        text = data.decode(str(encoding)).translate(_UNSEEN)
    except (LookupError, UnicodeDecodeError) as error:
        raise ManifestError(
            "it is not a workbook, nor text in a known encoding. Save it as CSV UTF-8."
        ) from error
    if not str(encoding).lower().startswith("utf") and (garbled := _NOT_WESTERN.search(text)):
        row = text.count("\n", 0, garbled.start()) + 1
        raise ManifestError(f"row {row} is neither Unicode nor Western text. Save it as CSV UTF-8.")
    return (_delimited(text, delimiter) for delimiter in ",;\t|")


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
        raise ManifestError(f"row {line} has a stray or unclosed quotation mark ({error}).") from error


def _sheets(data: bytes) -> Iterator[Iterator[Cells]]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    try:
        _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = [
                    [_as_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()
                ]
                yield enumerate(rows, start=1)
    except ManifestError:
        raise
    except Exception as error:  # openpyxl passes on the errors of zip, XML and its own models
        raise ManifestError(f"it is damaged, or not an XLSX workbook ({error}).") from error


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
    return str(value).translate(_UNSEEN).strip()


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ManifestError(f"it is larger than the limit of {MOST_BYTES >> 30} GB.")
