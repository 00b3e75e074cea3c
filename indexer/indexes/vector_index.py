"""Unit vectors in FAISS, searched by cosine: exactly when they are few, through binary sketches when many."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np

from indexer.indexes import faiss_files
from indexer.indexes.mapped_file import MappedFile
from models import hamming
from models.arrays import Bytes, Floats, Ints, Mask, largest

# Up to this many candidates, comparing every vector takes under a millisecond.
EXACT_UP_TO = 4096
# The nearest sketches whose vectors are compared exactly: more misses fewer, and reads more from disk.
REFINED = 384
SKETCH_BITS = 512
_BATCH = 8192


@dataclass(frozen=True)
class VectorIndex:
    """Half-precision `vectors` by row, and their `sketches`: signs about `centre`."""

    vectors: Any
    sketches: Bytes
    centre: Floats
    file: MappedFile | None = None
    """Once it is stored."""

    @classmethod
    def build(cls, batches: Iterable[Floats]) -> Self | None:
        """Build from (N, D) batches, holding one at a time at full precision. None if there are no vectors."""
        index, total = None, np.zeros(1)
        for batch in batches:
            index = index or faiss.IndexScalarQuantizer(
                batch.shape[1], faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
            )
            index.add(batch)
            total = total + batch.sum(axis=0)
        if index is None or not index.ntotal:
            return None
        centre = (total / index.ntotal).astype(np.float32)
        starts = range(0, index.ntotal, _BATCH)
        sketches = [
            _sketch(index.reconstruct_n(at, min(_BATCH, index.ntotal - at)) - centre) for at in starts
        ]
        return cls(index, np.concatenate(sketches), centre)

    @classmethod
    def load(cls, directory: Path) -> Self:
        file = MappedFile(directory / "vectors.faiss")
        sketches = np.asarray(np.load(directory / "sketches.npy", mmap_mode="r"))
        return cls(faiss_files.index_in(file), sketches, np.load(directory / "centre.npy"), file)

    def save(self, directory: Path) -> None:
        faiss_files.save(self.vectors, directory / "vectors.faiss")
        np.save(directory / "sketches.npy", self.sketches)
        np.save(directory / "centre.npy", self.centre)

    def __getitem__(self, rows: Ints) -> Floats:
        if self.file:
            size = self.vectors.code_size
            starts = self.file.positions_of([self.vectors.codes.data()]) + size * rows
            self.file.fetch(starts[starts < len(self.file.bytes)], size)
        # FAISS's own `reconstruct_batch` decodes a row at a time, and takes twice as long.
        codes = faiss.rev_swig_ptr(self.vectors.codes.data(), self.vectors.codes.size())
        found: Floats = self.vectors.sa_decode(codes.reshape(self.vectors.ntotal, -1).take(rows, axis=0))
        return found

    def batches(self, rows: Ints) -> Iterator[Floats]:
        return (self[rows[start : start + _BATCH]] for start in range(0, len(rows), _BATCH))

    def search(
        self, vector: Floats, allowed: Mask, count: int, compiled: bool = False
    ) -> tuple[Ints, Floats]:
        """The nearest rows among the allowed, and their cosines. The `compiled` scan is quicker, and loads numba."""
        if self.vectors.ntotal <= EXACT_UP_TO:  # FAISS compares them where they lie
            selector = faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))
            (cosines,), (rows,) = self.vectors.search(
                vector[None], max(count, 1), params=faiss.SearchParameters(sel=selector)
            )
            found = np.flatnonzero(rows >= 0)[:count]
            return rows[found], cosines[found]
        refined = max(REFINED, 2 * count)
        if np.count_nonzero(allowed) <= max(EXACT_UP_TO, refined):
            rows = np.flatnonzero(allowed)
        else:
            bits = _distances(_sketch(vector[None] - self.centre), self.sketches, compiled)
            bits[~allowed] = SKETCH_BITS + 1
            rows = np.flatnonzero(bits <= np.partition(bits, refined)[refined])
        cosines = self[rows] @ vector
        best = largest(cosines, count)
        return rows[best], cosines[best]


def _distances(sketch: Bytes, sketches: Bytes, compiled: bool) -> Ints:
    """The (N,) Hamming distances between a (1, 64) sketch and (N, 64) others."""
    if not compiled:
        return hamming.distances(sketch, sketches).ravel()
    from models.words.binary_search import sketch_distances

    return sketch_distances(sketch[0], sketches)


def _sketch(vectors: Floats) -> Bytes:
    return np.packbits(vectors @ _directions(vectors.shape[1]) > 0, axis=1)


@cache
def _directions(dimension: int) -> Floats:
    # RandomState's numbers are frozen across numpy's versions, as those of stored sketches must be.
    drawn = np.random.RandomState(0).standard_normal((max(dimension, SKETCH_BITS), SKETCH_BITS))
    q, r = np.linalg.qr(drawn)
    return np.asarray(q * np.sign(r.diagonal()), np.float32)[:dimension]
