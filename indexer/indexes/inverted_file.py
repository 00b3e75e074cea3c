"""The inverted file: for each visual word, the codes of the pictures that have it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from indexer.indexes.postings import Postings
from indexer.indexes.word_lists import FullLists, ShortLists
from models.arrays import Floats, Ints
from models.words.match_kernel import CodedWords, radius, similarity, tally


@dataclass(frozen=True)
class InvertedFile:
    """Postings by word. `pictures_with` counts the pictures of each word, and `words_in` the words of each picture."""

    lists: FullLists | ShortLists
    words_in: Ints

    @property
    def pictures_with(self) -> Ints:
        return self.lists.sizes

    @property
    def is_short(self) -> bool:
        return isinstance(self.lists, ShortLists)

    @classmethod
    def build(
        cls, batches: Iterable[Postings], codebook_size: int, most_rows: int, short: bool = False
    ) -> Self:
        words_in = np.zeros(most_rows, np.int32)

        def counted(batch: Postings) -> Postings:
            words_in[:] += np.bincount(batch.rows, minlength=most_rows)
            return batch

        return cls((ShortLists if short else FullLists).build(map(counted, batches), codebook_size), words_in)

    @classmethod
    def load(cls, directory: Path) -> Self:
        form = ShortLists if (directory / ShortLists.FILE).exists() else FullLists
        lists = form.load(directory, np.load(directory / "pictures_with.npy"))
        return cls(lists, np.load(directory / "words_in.npy"))

    def save(self, directory: Path) -> None:
        self.lists.save(directory)
        np.save(directory / "pictures_with.npy", self.pictures_with)
        np.save(directory / "words_in.npy", self.words_in)

    def scores(self, query: CodedWords, weights: Floats, pictures: int) -> tuple[Ints, Floats]:
        """The rows that match the query, whose words have (W,) `weights`, and their kernel among so many `pictures`."""
        sought = weights > 0
        counts, distances, rows = self.lists.near(query[sought], radius(pictures))
        votes = np.repeat(weights[sought], counts) * similarity(distances)
        return tally(rows, votes, self.words_in, pictures)

    def postings(self) -> Iterator[Postings]:
        """All the postings, a few thousand words at a time."""
        present = np.flatnonzero(self.pictures_with)
        return (self.lists.postings(present[start : start + 4096]) for start in range(0, len(present), 4096))
