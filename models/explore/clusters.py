"""Clusters of pictures, without being told how many: communities of the neighbour graph, joined where alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from models.arrays import Floats, Ints, Mask, unit
from models.explore.louvain import communities
from models.explore.neighbours import Neighbours

# A picture's links. More blur small clusters into each other, and fewer split large ones.
LINKS = 10
# Pictures less alike than this are not linked, so that unrelated ones form no cluster.
LEAST_COSINE = 0.3
# Above modularity's usual 1, which joins small clusters. What it splits is joined again,
RESOLUTION = 2
# if the parts' centres are this alike. Less gives broader clusters.
JOINING_COSINE = 0.6
# A picture less like its community's centre is left out. More makes clusters purer, and leaves out more.
LEAST_FIT = 0.35
SMALLEST = 3


@dataclass(frozen=True)
class Clustering:
    """K communities' (K, D) `centres`, the (K,) cluster that each is `part_of`, and the (C, D) `cluster_centres`.

    A picture's cluster is −1 where it fits nowhere, and its typicality is its cosine with its cluster's centre.
    """

    centres: Floats
    part_of: Ints
    cluster_centres: Floats

    @classmethod
    def fit(cls, vectors: Floats, neighbours: Neighbours) -> tuple[Self, Ints]:
        """For (N, D) centred unit vectors. Also returns the (N,) cluster of each."""
        strengths = np.maximum(neighbours.cosines - LEAST_COSINE, 0) ** 2
        strengths[:, LINKS:] = 0
        graph = neighbours.graph(strengths)
        found = communities(graph, RESOLUTION)
        fits = np.einsum("nd,nd->n", vectors, _centres(vectors, found)[found]) >= LEAST_FIT
        community = _renumbered(found, fits & (graph.sum(axis=1) > 0))

        centres = _centres(vectors, community)
        part_of = _joined(centres)
        sizes = np.bincount(part_of[community[community >= 0]])
        part_of = _renumbered(part_of, sizes[part_of] >= SMALLEST)
        clusters = np.append(part_of, -1)[community]
        return cls(centres[part_of >= 0], part_of[part_of >= 0], _centres(vectors, clusters)), clusters

    def assign(self, vectors: Floats) -> Ints:
        """The (N,) clusters of further vectors, by the nearest community."""
        if not len(self.centres):
            return np.full(len(vectors), -1)
        cosines = vectors @ self.centres.T
        return np.where(cosines.max(axis=1) >= LEAST_FIT, self.part_of[cosines.argmax(axis=1)], -1)

    def typicality(self, vectors: Floats, clusters: Ints) -> Floats:
        """Zero for those in no cluster."""
        centres = np.pad(self.cluster_centres, [(0, 1), (0, 0)])
        cosines: Floats = np.einsum("nd,nd->n", vectors, centres[clusters])
        return cosines


def _renumbered(groups: Ints, stays: Mask) -> Ints:
    """From zero without gaps, and −1 for what does not stay."""
    numbers = np.full(len(groups), -1)
    numbers[stays] = np.unique(groups[stays], return_inverse=True)[1]
    return numbers


def _centres(vectors: Floats, groups: Ints) -> Floats:
    """The unit mean of each group but −1."""
    rows = np.flatnonzero(groups >= 0)
    shape = groups.max() + 1, len(vectors)
    return unit(sparse.csr_array((np.ones(len(rows), np.float32), (groups[rows], rows)), shape) @ vectors)


def _joined(centres: Floats) -> Ints:
    """Each community's cluster, by average linkage."""
    if len(centres) < 2:
        return np.arange(len(centres))
    distances = (1 - centres @ centres.T)[~np.tri(len(centres), dtype=bool)].clip(0)
    clusters: Ints = hierarchy.fcluster(hierarchy.average(distances), 1 - JOINING_COSINE, "distance") - 1
    return clusters
