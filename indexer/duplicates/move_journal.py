"""The record, kept among the cleared copies, of where each came from. A move is written down before it is made."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePath
from typing import Any

from indexer.durable import flush, move_into_place

JOURNAL = ".lookalike-moves.jsonl"

# Journals that 0.2.0 wrote have other names for these fields.
_RENAMED = {"shelf": "subfolder", "heir": "keeper", "inherited": "gained"}


@dataclass(frozen=True)
class Move:
    """One image's files, which go from `folder` to the same paths under `subfolder` of the journal's directory."""

    image_id: int
    folder: str
    subfolder: str
    files: dict[str, str]
    """The hash by path. The image's own comes last, so that where it is tells whether the move is done."""
    keeper: int
    gained: dict[str, Any]
    """The corrections that the keeper gained."""
    replaced: dict[str, Any] = field(default_factory=dict)
    """The keeper's earlier values of those, where it had any."""
    already_there: list[str] = field(default_factory=list)
    """The paths at which the directory held the same bytes before."""

    def __post_init__(self) -> None:
        paths = map(PurePath, (self.subfolder, *self.files))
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
                moves.append(
                    Move(**{_RENAMED.get(key, key): it for key, it in dict(json.loads(line)).items()})
                )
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
