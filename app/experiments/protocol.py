"""What the user chooses about an experiment. Nothing numeric is imported, so that `--help` is quick."""

from dataclasses import dataclass
from enum import StrEnum


class Unsuitable(Exception):
    """The folders cannot serve the experiment as it was asked for. The message says why."""


class CodebookKind(StrEnum):
    kmeans = "kmeans"
    random = "random"


class CodingName(StrEnum):
    hard = "hard"
    soft = "soft"
    llc = "llc"


@dataclass(frozen=True)
class Protocol:
    words: int
    codebook: CodebookKind
    repeats: int
    seed: int

    def __str__(self) -> str:
        return f"{self.words:,} words ({self.codebook}); repeats: {self.repeats}, from seed {self.seed}"
