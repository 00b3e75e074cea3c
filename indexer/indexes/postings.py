"""An inverted file's entries, a batch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Ints
from models.words.match_kernel import CodedWords


@dataclass(frozen=True)
class Postings:
    """(P,) `words`, the (P,) `rows` of the pictures that have them, and their `codes`: (P, 20), or (P,) if short."""

    words: Ints
    rows: Ints
    codes: Ints

    @classmethod
    def of(cls, pictures: Sequence[CodedWords], first_row: int) -> Self:
        rows = np.repeat(first_row + np.arange(len(pictures)), [len(picture.words) for picture in pictures])
        words = np.concatenate([picture.words for picture in pictures])
        return cls(words, rows, np.concatenate([picture.codes for picture in pictures]))

    def renumbered(self, new_rows: Ints) -> Self:
        """The postings with new row numbers, without those whose new number is −1."""
        rows = new_rows[self.rows]
        kept = rows >= 0
        return type(self)(self.words[kept], rows[kept], self.codes[kept])
