"""Visual words in FAISS: for each word, the codes of the pictures that have it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from indexer.indexes import faiss_files
from indexer.indexes.word_lists import StoredWordLists, WordLists
from models.arrays import Bytes, Floats, Ints
from models.words.match_kernel import CODE_BITS, CodedWords, radius, similarity, tally


@dataclass(frozen=True)
class Postings:
    """(P,) `words`, the (P,) `rows` of the pictures that have them, and their (P, 20) `codes`."""

    words: Ints
    rows: Ints
    codes: Bytes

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


@dataclass(frozen=True)
class InvertedFile:
    """Postings by word. `pictures_with` counts the pictures of each word, and `words_in` the words of each picture."""

    lists: WordLists
    pictures_with: Ints
    words_in: Ints

    @classmethod
    def build(cls, batches: Iterable[Postings], codebook_size: int, most_rows: int) -> Self:
        # Words are always assigned by the codebook, so FAISS's own quantizer stays empty.
        index = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(CODE_BITS), CODE_BITS, codebook_size)
        index.is_trained = True
        pictures_with, words_in = np.zeros(codebook_size, np.int32), np.zeros(most_rows, np.int32)
        for batch in batches:
            # FAISS is handed bare pointers, so these arrays must have names until it returns.
            words, rows = batch.words.astype(np.int64), batch.rows.astype(np.int64)
            codes = np.ascontiguousarray(batch.codes)
            add_preassigned(index, codes, words, rows)
            pictures_with += np.bincount(words, minlength=codebook_size)
            words_in += np.bincount(rows, minlength=most_rows)
        return cls(WordLists(index), pictures_with, words_in)

    @classmethod
    def load(cls, directory: Path) -> Self:
        pictures_with = np.load(directory / "pictures_with.npy")
        lists = StoredWordLists(directory / "words.faiss", pictures_with)
        return cls(lists, pictures_with, np.load(directory / "words_in.npy"))

    def save(self, directory: Path) -> None:
        faiss_files.save(self.lists.index, directory / "words.faiss", faiss.write_index_binary)
        np.save(directory / "pictures_with.npy", self.pictures_with)
        np.save(directory / "words_in.npy", self.words_in)

    def scores(self, query: CodedWords, weights: Floats, pictures: int) -> tuple[Ints, Floats]:
        """The rows that match the query, whose words have (W,) `weights`, and their kernel among so many `pictures`."""
        sought = weights > 0
        counts, distances, rows = self.lists.near(query.words[sought], query.codes[sought], radius(pictures))
        votes = np.repeat(weights[sought], counts) * similarity(distances)
        return tally(rows, votes, self.words_in, pictures)

    def postings(self) -> Iterator[Postings]:
        """All the postings, a few thousand words at a time."""
        lists, present = self.lists.index.invlists, np.flatnonzero(self.pictures_with)
        for start in range(0, len(present), 4096):
            words = present[start : start + 4096]
            sizes = self.pictures_with[words]
            each = list(zip(words.tolist(), sizes.tolist(), strict=True))
            rows = np.concatenate([faiss.rev_swig_ptr(lists.get_ids(word), size) for word, size in each])
            codes = [faiss.rev_swig_ptr(lists.get_codes(word), size * lists.code_size) for word, size in each]
            yield Postings(np.repeat(words, sizes), rows, np.concatenate(codes).reshape(len(rows), -1))
