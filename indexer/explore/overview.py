"""An overview of some pictures: each one's cluster, the clusters' names, and a sample's places in a plane."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from indexer.explore.scope import Scope
from models.arrays import Floats, Ints, among

# An overview is made again once these shares of its pictures have come, or gone. That rearranges the plane,
# so it should not follow every deletion, nor every upload to a large collection.
MOST_NEW, MOST_GONE = 0.001, 0.2


@dataclass(frozen=True)
class Overview:
    frame_ids: Ints
    """(N,), in order."""
    clusters: Ints
    """(N,) indexes into `names`, or −1 for what fits nowhere."""
    typicality: Floats
    """(N,) cosines with the cluster's centre."""
    positions: Floats
    """(N, 2) from 0 to 1, or NaN outside the sample."""
    names: NDArray[np.str_]
    """(C,), empty where no name fits."""
    with_siglip: bool

    @classmethod
    def blank(cls, frame_ids: Ints) -> Self:
        """With no cluster and no position."""
        count = len(frame_ids)
        positions = np.full((count, 2), np.nan, np.float32)
        clusters, typicality = np.full(count, -1, np.int32), np.zeros(count, np.float32)
        return cls(frame_ids, clusters, typicality, positions, np.array([], str), with_siglip=False)

    @classmethod
    def load(cls, directory: Path) -> Self:
        with np.load(directory / "overview.npz") as arrays:
            return cls(**{**arrays, "with_siglip": bool(arrays["with_siglip"])})

    def save(self, directory: Path) -> None:
        np.savez(directory / "overview.npz", **vars(self))

    def is_outdated(self, scope: Scope) -> bool:
        shared, own = np.count_nonzero(among(scope.ready, self.frame_ids)), len(self.frame_ids)
        return bool(len(scope.ready)) and bool(
            scope.with_siglip != self.with_siglip
            or len(scope.ready) - shared > MOST_NEW * own
            or own - shared > MOST_GONE * own
        )

    def rows(self, scope: Scope) -> tuple[Ints, Ints]:
        """The ids of the scope's images that it covers, and their rows in its arrays."""
        covered = among(scope.frame_ids, self.frame_ids)
        return scope.image_ids[covered], np.searchsorted(self.frame_ids, scope.frame_ids[covered])

    def members(self, scope: Scope) -> list[tuple[str | None, Ints]]:
        """Each cluster's name and image ids: the largest cluster first, and in it the most typical image."""
        image_ids, rows = self.rows(scope)
        order = np.lexsort((image_ids, -self.typicality[rows], self.clusters[rows]))
        starts = np.searchsorted(self.clusters[rows[order]], np.arange(len(self.names)))
        named = zip(self.names.tolist(), np.split(image_ids[order], starts)[1:], strict=True)
        return sorted(((name or None, ids) for name, ids in named if len(ids)), key=lambda it: -len(it[1]))


NO_OVERVIEW = Overview.blank(np.zeros(0, np.int64))
