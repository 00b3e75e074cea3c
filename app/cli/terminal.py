"""Printing. Names, labels and metadata are other people's text, and never reach the terminal as commands."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.schemas import DeletedImage, Image

# Control characters, line separators, marks that reverse the text, and the halves of undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda match: _escaped(ord(match[0])), str(text))


def say(line: object = "") -> None:
    """One line of the result, on standard output."""
    print(printable(line))


def note(line: object) -> None:
    """One line that is no part of the result, on standard error."""
    print(printable(line), file=sys.stderr, flush=True)


def say_json(body: str) -> None:
    """In UTF-8 whatever the locale. A terminal gets as JSON escapes what it might otherwise obey."""
    if sys.stdout.isatty():
        body = _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", body)
    sys.stdout.flush()
    sys.stdout.buffer.write(body.encode() + b"\n")
    sys.stdout.buffer.flush()


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned, never wrapped or cut, and without the columns that are empty throughout."""
    from rich.cells import cell_len, set_cell_size

    cells = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    columns = [column for column in zip(headings, *cells, strict=True) if any(column[1:])]
    widths = [max(map(cell_len, column)) for column in columns]
    for line in zip(*columns, strict=True):
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _escaped(code: int) -> str:
    code -= 0xDC00 if 0xDC80 <= code <= 0xDCFF else 0  # the byte that a file's name really has
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def file_of(image: "Image | DeletedImage") -> PurePath:
    return PurePath(image.folder or "", image.path or "")
