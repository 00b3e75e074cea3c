"""How long jobs tell their caller where they are."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: int = 0, total: int = 0, /) -> None:
        """`done` and `total` count files or frames. A stage that cannot be counted gives only its name."""


def no_progress(stage: str, done: int = 0, total: int = 0) -> None:
    pass
