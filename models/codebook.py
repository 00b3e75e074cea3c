"""The visual dictionary: the words that local descriptors are assigned to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import faiss
import numpy as np

from models.arrays import Floats, Ints

# Up to here one matrix product beats a second level; past it a flat search would eat the indexing budget.
LARGEST_FLAT = 1024
# Coarse cells searched for a descriptor: more finds the true nearest word more often, and costs in step.
PROBED_CELLS = 2
KMEANS_ROUNDS = 8


@dataclass(frozen=True)
class Codebook:
    """`words` is (K, D). `cells` is (C, D), the coarse level above them: one row in a flat codebook."""

    words: Floats
    cells: Floats

    @classmethod
    def kmeans(cls, descriptors: Floats, size: int, seed: int = 0) -> Self:
        """Cluster (N, D) descriptors into about `size` words: coarse cells first, then each cell's share."""
        cells = _centroids(descriptors, _cell_count(size), seed)
        cell_of = faiss.knn(descriptors, cells, 1)[1][:, 0]
        members = [descriptors[cell_of == cell] for cell in np.unique(cell_of)]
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
        distances, words = self._index.search(descriptors, count)
        found = words >= 0
        return np.where(found, words, words[:, :1]), np.where(found, distances, distances[:, :1])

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
