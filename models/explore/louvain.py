"""The communities of a graph, by the Louvain method (Blondel et al., 2008)."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse

from models.arrays import Ints

# Later sweeps move few nodes, and the next level mends most of that.
MOST_SWEEPS = 10


def communities(graph: Any, resolution: float) -> Ints:
    """The (N,) community of each node of a symmetric sparse matrix. A higher `resolution` gives smaller ones."""
    found: Ints = np.arange(graph.shape[0])
    while graph.sum() > 0:
        names, merged = np.unique(_move_nodes(graph, resolution), return_inverse=True)
        if len(names) == len(merged):
            break
        membership = sparse.csr_array((np.ones(len(merged)), (np.arange(len(merged)), merged)))
        graph, found = (membership.T @ graph @ membership).tocsr(), merged[found]
    return found


def _move_nodes(graph: Any, resolution: float) -> list[int]:
    """Each node begins alone, and joins the neighbouring community that gains the most modularity."""
    degrees, price = graph.sum(axis=1).tolist(), resolution / float(graph.sum())
    community, totals = list(range(len(degrees))), degrees.copy()
    starts, others, weights = graph.indptr.tolist(), graph.indices.tolist(), graph.data.tolist()
    for _ in range(MOST_SWEEPS):
        before = community.copy()
        for node in np.random.default_rng(0).permutation(len(degrees)).tolist():
            links = defaultdict(float, {community[node]: 0.0})
            for edge in range(starts[node], starts[node + 1]):
                if others[edge] != node:
                    links[community[others[edge]]] += weights[edge]
            totals[community[node]] -= degrees[node]
            gains = {it: weight - price * degrees[node] * totals[it] for it, weight in links.items()}
            community[node] = max(gains, key=gains.__getitem__)
            totals[community[node]] += degrees[node]
        if community == before:
            break
    return community
