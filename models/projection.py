"""Reducing long vectors to their principal components."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, unit


@dataclass(frozen=True)
class Projection:
    """A (D,) `mean`, and (D, d) `axes`."""

    mean: Floats
    axes: Floats

    @classmethod
    def fit(cls, vectors: Floats, size: int) -> Self:
        """At most `size` axes of (N, D) vectors."""
        mean = vectors.sum(axis=0) / (
            len(vectors) + 1
        )  # as if the origin were one, so a lone vector keeps a direction
        centred = vectors - mean
        if len(centred) < centred.shape[1]:
            variances, mixes = np.linalg.eigh(centred @ centred.T)
            axes = unit(mixes[:, -size:].T @ centred).T
        else:
            variances, axes = np.linalg.eigh(centred.T @ centred)
        return cls(mean, axes[:, -size:][:, variances[-size:] >= 1e-5 * variances[-1]])

    def __call__(self, vectors: Floats) -> Floats:
        """(…, D) to (…, d). Dot products estimate cosines: what the axes miss makes a vector shorter."""
        return unit(vectors - self.mean) @ self.axes
