"""Where an inverted file's lists lie: in FAISS's own memory, or in the file that it has written."""

from functools import cached_property
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from indexer.indexes import faiss_files
from indexer.indexes.mapped_file import MappedFile
from models.arrays import Bytes, Ints
from models.words.codebook import LARGEST_FOR_FAISS
from models.words.match_kernel import POSTING_BYTES


class WordLists:
    """The inverted lists of a FAISS `IndexBinaryIVF`."""

    def __init__(self, index: Any) -> None:
        self.index = index

    def near(self, words: Ints, codes: Bytes, radius: int) -> tuple[Ints, Ints, Ints]:
        """How many postings of (W,) words lie within the radius of (W, 20) codes, and their distances and rows."""
        limits, distances, rows = self.index.range_search_preassigned(codes, radius, words[:, None], None)
        return np.diff(limits).astype(np.intp), distances.astype(np.intp), rows


class StoredWordLists(WordLists):
    """Inverted lists read in place. They end FAISS's file, after their (K,) `sizes` if most are not empty.

    A large codebook's lists are scanned in place. FAISS would take twice as long, and keep 160 bytes for each word.
    """

    def __init__(self, path: Path, sizes: Ints) -> None:
        self._file, self._sizes = MappedFile(path), sizes
        self._starts = len(self._file.bytes) - POSTING_BYTES * sizes[::-1].cumsum(dtype=np.int64)[::-1]
        self._is_scanned_here = len(sizes) > LARGEST_FOR_FAISS and self._sizes_precede_lists()
        if not self._is_scanned_here:
            _ = self.index  # now, so that damage shows on loading

    @cached_property
    def index(self) -> Any:
        return faiss_files.index_in(self._file, faiss.read_index_binary)

    def near(self, words: Ints, codes: Bytes, radius: int) -> tuple[Ints, Ints, Ints]:
        starts, sizes = self._starts[words], self._sizes[words]
        self._file.fetch(starts[sizes > 0], POSTING_BYTES * sizes[sizes > 0])
        if not self._is_scanned_here:
            return super().near(words, codes, radius)
        from models.words.list_scan import near_codes

        return near_codes(self._file.bytes, starts, sizes, codes, radius)

    def _sizes_precede_lists(self) -> bool:
        table = self._sizes.astype("<u8").view(np.uint8)
        return np.array_equal(self._file.bytes[: max(self._starts[0], 0)][-len(table) :], table)
