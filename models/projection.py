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
        from sklearn.decomposition import PCA, KernelPCA

        # The origin counts as one of them, so that a lone vector keeps a direction.
        points = np.vstack([vectors, np.zeros_like(vectors[:1])])
        mean, count = points.mean(axis=0), min(size, len(vectors), points.shape[1])
        if len(points) < points.shape[1]:  # their (N, N) products are far quicker to decompose
            dual = KernelPCA(count, eigen_solver="dense").fit(points - mean)
            variances, axes = dual.eigenvalues_, unit(dual.eigenvectors_.T @ (points - mean))
        else:
            primal = PCA(count, svd_solver="covariance_eigh").fit(points - mean)
            variances, axes = primal.explained_variance_, primal.components_
        return cls(mean, axes[variances >= FAINTEST_AXIS * variances[0]].T)

    def __call__(self, vectors: Floats) -> Floats:
        """(…, D) to (…, d). Dot products estimate cosines: what the axes miss makes a vector shorter."""
        return unit(vectors - self.mean) @ self.axes
