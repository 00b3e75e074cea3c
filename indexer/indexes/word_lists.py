"""An inverted file's lists, in two forms: full codes in FAISS, or short codes in under a third of the room."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from indexer.indexes import faiss_files
from indexer.indexes.mapped_file import SAMPLED, MappedFile
from indexer.indexes.postings import Postings
from models.arrays import Ints
from models.words.match_kernel import CODE_BITS, CODE_BYTES, CodedWords
from models.words.short_codes import SHORT_BITS, SHORT_MASK, ShortQuery, shortened

_POSTING = np.dtype("<u8")


@dataclass(frozen=True)
class FullLists:
    """The lists of a FAISS `IndexBinaryIVF`, at 28 bytes a posting, and their (K,) `sizes`."""

    FILE: ClassVar[str] = "words.faiss"
    index: Any
    sizes: Ints
    file: MappedFile | None = None
    """Once it is stored."""

    @classmethod
    def build(cls, batches: Iterable[Postings], codebook_size: int) -> Self:
        # Words are always assigned by the codebook, so FAISS's own quantizer stays empty.
        index = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(CODE_BITS), CODE_BITS, codebook_size)
        index.is_trained = True
        sizes = np.zeros(codebook_size, np.int32)
        for batch in batches:
            # FAISS is handed bare pointers, so these arrays must have names until it returns.
            words, rows = batch.words.astype(np.int64), batch.rows.astype(np.int64)
            codes = np.ascontiguousarray(batch.codes)
            add_preassigned(index, codes, words, rows)
            sizes += np.bincount(words, minlength=codebook_size)
        return cls(index, sizes)

    @classmethod
    def load(cls, directory: Path, sizes: Ints) -> Self:
        file = MappedFile(directory / cls.FILE)
        return cls(faiss_files.index_in(file, faiss.read_index_binary), sizes, file)

    def save(self, directory: Path) -> None:
        faiss_files.save(self.index, directory / self.FILE, faiss.write_index_binary)

    def near(self, query: CodedWords, radius: int) -> tuple[Ints, Ints, Ints]:
        """How many postings of each of a query's words lie within the radius, and their distances and rows."""
        self._fetch(query.words[self.sizes[query.words] > 0])
        limits, distances, rows = self.index.range_search_preassigned(
            query.codes, radius, query.words[:, None], None
        )
        return np.diff(limits).astype(np.intp), distances.astype(np.intp), rows

    def postings(self, words: Ints) -> Postings:
        """Of words that have some."""
        lists, sizes = self.index.invlists, self.sizes[words]
        each = list(zip(words.tolist(), sizes.tolist(), strict=True))
        rows = np.concatenate([faiss.rev_swig_ptr(lists.get_ids(word), size) for word, size in each])
        codes = [faiss.rev_swig_ptr(lists.get_codes(word), size * CODE_BYTES) for word, size in each]
        return Postings(np.repeat(words, sizes), rows, np.concatenate(codes).reshape(len(rows), -1))

    def _fetch(self, words: Ints) -> None:
        """FAISS is asked where each list lies, which takes a millisecond for all, so a sample is tried first."""
        lists, file = self.index.invlists, self.file
        sample = words[:: len(words) // SAMPLED + 1].tolist()
        if file and not file.seems_cached(file.positions_of(map(lists.get_codes, sample))):
            for pointer_to, size in (lists.get_codes, CODE_BYTES), (lists.get_ids, 8):
                file.fetch(file.positions_of(map(pointer_to, words.tolist())), size * self.sizes[words])


@dataclass(frozen=True)
class ShortLists:
    """Lists of (K,) `sizes`, end to end in `numbers`, with the (K,) `starts`. Using them loads numba.

    A posting is one 64-bit number: its row, and below that its short code. FAISS would spend as much on the row alone.
    The first number is no posting, but says how many there are.
    """

    FILE: ClassVar[str] = "short_words.bin"
    numbers: Ints
    sizes: Ints
    starts: Ints
    file: MappedFile | None = None
    """Once it is stored."""

    @classmethod
    def build(cls, batches: Iterable[Postings], codebook_size: int) -> Self:
        from models.words.list_scan import append

        sizes, packed = np.zeros(codebook_size, np.int32), []
        for batch in batches:
            assert batch.rows.max(initial=0) < 1 << 64 - SHORT_BITS
            codes = batch.codes if batch.codes.ndim == 1 else shortened(batch.codes)
            packed.append((batch.words.astype(np.int32), batch.rows.astype(_POSTING) << SHORT_BITS | codes))
            sizes += np.bincount(batch.words, minlength=codebook_size)
        numbers, ends = np.empty(1 + sizes.sum(), _POSTING), _starts(sizes)
        numbers[0] = len(numbers) - 1
        for words, postings in packed:
            append(numbers, ends, words, postings)
        return cls(numbers, sizes, _starts(sizes))

    @classmethod
    def load(cls, directory: Path, sizes: Ints) -> Self:
        file = MappedFile(directory / cls.FILE)
        numbers = file.bytes.view(_POSTING)
        if not numbers[0] == len(numbers) - 1 == sizes.sum():  # compiled loops check no bounds
            raise ValueError("a file of word lists does not match their sizes")
        return cls(numbers, sizes, _starts(sizes), file)

    def save(self, directory: Path) -> None:
        (directory / self.FILE).write_bytes(self.numbers.data)

    def near(self, query: CodedWords, radius: int) -> tuple[Ints, Ints, Ints]:
        """As FullLists', with estimated distances."""
        from models.words.list_scan import near_postings

        starts, sizes, short = self.starts[query.words], self.sizes[query.words], ShortQuery.of(query)
        if self.file:
            self.file.fetch(_POSTING.itemsize * starts[sizes > 0], _POSTING.itemsize * sizes[sizes > 0])
        counts, differing, found = near_postings(
            self.numbers, starts, sizes, short.codes, short.light, short.heavy, short.limits(radius)
        )
        return counts, short.distances(counts, differing), (found >> SHORT_BITS).astype(np.intp)

    def postings(self, words: Ints) -> Postings:
        """Of rising words, between which no other has any."""
        found = self.numbers[self.starts[words[0]] : self.starts[words[-1]] + self.sizes[words[-1]]]
        rows = (found >> SHORT_BITS).astype(np.intp)
        return Postings(np.repeat(words, self.sizes[words]), rows, found & SHORT_MASK)


def _starts(sizes: Ints) -> Ints:
    starts: Ints = 1 + sizes.cumsum(dtype=np.int64) - sizes
    return starts
