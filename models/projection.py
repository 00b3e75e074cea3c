"""Reducing long vectors to their principal components."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, unit

# An axis with less than this share of the first one's variance is rounding error.
FAINTEST_AXIS = 1e-5


@dataclass(frozen=True)
class Projection:
    """A (D,) `mean`, and (D, d) `axes`."""

    mean: Floats
    axes: Floats

    @classmethod
    def fit(cls, vectors: Floats, size: int) -> Self:
        """At most `size` axes of (N, D) vectors."""
        from scipy.linalg import eigh

        # The origin counts as one of them, so that a lone vector keeps a direction.
        points = np.vstack([vectors, np.zeros_like(vectors[:1])])
        mean, count = points.mean(axis=0), min(size, len(vectors), points.shape[1])
        points -= mean
        are_few = len(points) < points.shape[1]  # their (N, N) products are then far quicker to decompose
        products = points @ points.T if are_few else points.T @ points
        variances, directions = eigh(products, subset_by_index=[len(products) - count, len(products) - 1])
        strongest = directions.T[variances >= FAINTEST_AXIS * variances[-1]][::-1]
        return cls(mean, unit(strongest @ points if are_few else strongest).T)

    def __call__(self, vectors: Floats) -> Floats:
        """(…, D) to (…, d). Dot products estimate cosines: what the axes miss makes a vector shorter."""
        return unit(vectors - self.mean) @ self.axes
