"""The record, kept among the cleared copies, of where each came from. A move is written down before it is made."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import Any

from indexer.durable import flush, move_into_place

JOURNAL = ".lookalike-moves.jsonl"


@dataclass(frozen=True)
class Move:
    """One image's files, which go from `folder` to the same paths under `shelf` of the journal's directory."""

    image_id: int
    folder: str
    shelf: str
    files: dict[str, str]
    """The hash by path. The image's own comes last, so that where it is tells whether the move is done."""
    heir: int
    inherited: dict[str, Any]

    def __post_init__(self) -> None:
        paths = map(PurePath, (self.shelf, *self.files))
        if not self.files or any(path.anchor or ".." in path.parts for path in paths):
            raise ValueError("A move stays within its folder.")

    @property
    def path(self) -> str:
        return next(reversed(self.files))


def read(directory: Path) -> list[Move]:
    """Oldest first. A line that was cut short is passed over: its move had not begun."""
    moves = []
    with suppress(FileNotFoundError):
        for line in (directory / JOURNAL).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                moves.append(Move(**json.loads(line)))
    return moves


def append(directory: Path, move: Move) -> None:
    is_new = not (directory / JOURNAL).exists()
    with (directory / JOURNAL).open("ab") as journal:
        journal.write(_line(move))
    flush(directory / JOURNAL)
    if is_new:
        flush(directory)


def keep_only(directory: Path, moves: Iterable[Move]) -> None:
    draft = directory / f"{JOURNAL}.part"
    if lines := b"".join(map(_line, moves)):
        draft.write_bytes(lines)
        flush(draft)
        move_into_place(draft, directory / JOURNAL)
    else:
        draft.unlink(missing_ok=True)
        (directory / JOURNAL).unlink(missing_ok=True)


def _line(move: Move) -> bytes:
    """The line break comes first, to close a line that was cut short."""
    return b"\n" + json.dumps(asdict(move)).encode()
