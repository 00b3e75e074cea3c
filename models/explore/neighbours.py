"""Each vector's nearest neighbours among the others, in memory that grows only with their number."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from models.arrays import Floats, Ints

# Vectors whose products with all the others are held at once.
BLOCK = 256


@dataclass(frozen=True)
class Neighbours:
    """The (N, K) `rows` of the neighbours, and their `cosines`, nearest first."""

    rows: Ints
    cosines: Floats

    @classmethod
    def of(cls, vectors: Floats, count: int) -> Self:
        """Exactly, for (N, D) unit vectors. K is `count`, or N − 1 if that is less."""
        shape = len(vectors), max(min(count, len(vectors) - 1), 0)
        rows, cosines = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        for start in range(0, len(vectors) if shape[1] else 0, BLOCK):
            block = slice(start, start + BLOCK)
            products = vectors[block] @ vectors.T
            np.fill_diagonal(products[:, start:], -np.inf)
            nearest = np.argpartition(products, -shape[1])[:, -shape[1] :]
            order = np.argsort(-np.take_along_axis(products, nearest, 1))
            rows[block] = np.take_along_axis(nearest, order, 1)
            cosines[block] = np.take_along_axis(products, rows[block], 1)
        return cls(rows, cosines)

    def graph(self, weights: Floats) -> Any:
        """The symmetric (N, N) sparse matrix that sums the (N, K) `weights` of both directions."""
        size, count = self.rows.shape
        starts = np.arange(size + 1) * count
        directed = sparse.csr_array((weights.ravel(), self.rows.ravel(), starts), (size, size))
        return directed + directed.T
