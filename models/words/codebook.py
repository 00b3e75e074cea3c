"""The visual dictionary: the words that local descriptors are assigned to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from models.arrays import Bytes, Floats, Ints
from models.features.keypoints import code

# Up to here one matrix product beats a second level; past it a flat search would eat the indexing budget.
LARGEST_FLAT = 1024
# Past here words are compared as binary codes: several times quicker, but more matches fall under other words.
LARGEST_IN_FLOATS = 24_000
# Past here a search too uses compiled loops, which save more time and memory than loading numba costs.
LARGEST_FOR_FAISS = 100_000
# Coarse cells searched for a descriptor: more finds the true nearest word more often, and costs in step.
PROBED_CELLS = 2
KMEANS_ROUNDS = 8


@dataclass(frozen=True)
class BinaryWords:
    """The (K, 32) `codes` and (K,) `ids` of words, cell by cell. Each of the (C, 32) `cells` has some."""

    cells: Bytes
    cell_of: Ints
    codes: Bytes
    ids: Ints


@dataclass(frozen=True)
class Codebook:
    """`words` is (K, D). `cells` is (C, D), the coarse level above them: one row in a flat codebook."""

    words: Floats
    cells: Floats
    saved_binary: BinaryWords | None = None
    """`binary`, where it was kept: a large one takes most of a second to work out."""

    @classmethod
    def kmeans(cls, descriptors: Floats, size: int, seed: int = 0) -> Self:
        """Cluster (N, D) descriptors into about `size` words: coarse cells first, then each cell's share."""
        cells = _centroids(descriptors, _cell_count(size), seed)
        cell_of = faiss.knn(descriptors, cells, 1)[1][:, 0]
        members = (descriptors[cell_of == cell] for cell in np.unique(cell_of))
        words = [_centroids(part, round(size * len(part) / len(descriptors)), seed) for part in members]
        return cls(np.concatenate(words), cells)

    @classmethod
    def random(cls, descriptors: Floats, size: int, seed: int = 0) -> Self:
        """Draw `size` of the (N, D) descriptors to be the words."""
        words = descriptors[np.random.default_rng(seed).permutation(len(descriptors))[:size]]
        return cls(words, _centroids(words, _cell_count(size), seed))

    def __len__(self) -> int:
        return len(self.words)

    def nearest(self, descriptors: Floats, count: int = 1) -> tuple[Ints, Floats]:
        """The nearest words of (N, D) descriptors and their squared distances, both (N, count).

        Where the probed cells hold fewer than `count` words, the nearest one is repeated.
        """
        if len(self) > LARGEST_IN_FLOATS:
            words = self.assign(descriptors, count)
            return words, np.square(self.words[words] - descriptors[:, None]).sum(axis=2)
        return _without_gaps(*self._index.search(descriptors, count))

    def assign(self, descriptors: Floats, count: int = 1) -> Ints:
        """The words of `nearest`, without the cost of their distances."""
        if len(self) > LARGEST_FOR_FAISS:
            return self.binary.ids[self.binary_search(code(descriptors), count)]
        if len(self) > LARGEST_IN_FLOATS:
            return _without_gaps(*self._binary_index.search(code(descriptors), count))[0]
        return self.nearest(descriptors, count)[0]

    @cached_property
    def binary(self) -> BinaryWords:
        """Coded as keypoints are, so that a keypoint's descriptor gives its own code again."""
        if self.saved_binary:
            return self.saved_binary
        parts = np.array_split(self.words, len(self.cells))  # or sorting would copy them all at once
        cells, codes = code(self.cells), np.concatenate([code(part) for part in parts])
        used, cell_of = np.unique(faiss.knn_hamming(codes, cells, 1)[1][:, 0], return_inverse=True)
        ids = np.argsort(cell_of, kind="stable")
        return BinaryWords(cells[used], cell_of[ids], codes[ids], ids)

    @cached_property
    def binary_search(self) -> Callable[[Bytes, int], Ints]:
        """For (N, 32) codes and a count, so many rows of `binary`. It loads numba."""
        from models.words.binary_search import BinarySearch

        return BinarySearch(self.binary.cells, self.binary.codes, self.binary.cell_of, PROBED_CELLS)

    @cached_property
    def _binary_index(self) -> Any:
        words, bits = self.binary, 8 * self.binary.codes.shape[1]
        coarse = faiss.IndexBinaryFlat(bits)
        coarse.add(words.cells)
        index = faiss.IndexBinaryIVF(coarse, bits, len(words.cells))
        index.nprobe = PROBED_CELLS
        add_preassigned(index, words.codes, words.cell_of, words.ids)
        return index

    @cached_property
    def _index(self) -> Any:
        dimension = self.words.shape[1]
        if len(self.cells) == 1:
            index = faiss.IndexFlatL2(dimension)
        else:
            # Only cells that hold a word may be probed, so that every descriptor finds one.
            used = np.unique(faiss.knn(self.words, self.cells, 1)[1])
            coarse = faiss.IndexFlatL2(dimension)
            coarse.add(self.cells[used])
            index = faiss.IndexIVFFlat(coarse, dimension, len(used))
            index.nprobe = PROBED_CELLS
        index.add(self.words)
        return index


def _without_gaps(distances: Floats, words: Ints) -> tuple[Ints, Floats]:
    found = words >= 0
    return np.where(found, words, words[:, :1]), np.where(found, distances, distances[:, :1])


def _cell_count(size: int) -> int:
    return 1 if size <= LARGEST_FLAT else round(2 * size**0.5)


def _centroids(points: Floats, count: int, seed: int) -> Floats:
    count = max(count, 1)
    if count >= len(points):
        return points
    kmeans = faiss.Kmeans(points.shape[1], count, niter=KMEANS_ROUNDS, seed=seed, min_points_per_centroid=1)
    kmeans.train(points)
    centroids: Floats = kmeans.centroids
    return centroids
