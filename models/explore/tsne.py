"""t-SNE (van der Maaten and Hinton, 2008): points in a plane, each near its nearest neighbours.

The repulsion of all pairs is a convolution on a grid, so a step's time and memory grow only with the points.
Points are complex numbers here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, sparse

from models.arrays import Floats
from models.explore.neighbours import Neighbours
from models.projection import Projection

Points = NDArray[np.complexfloating[Any, Any]]

# About how many neighbours a point keeps near. More shows broader kinds, and fewer small groups.
PERPLEXITY = 12
NEIGHBOURS = 3 * PERPLEXITY
# Each phase's steps, exaggeration of attraction and momentum. The first gathers groups, and the last opens them.
PHASES = ((120, 8.0, 0.5), (280, 1.0, 0.8))
# No step is longer, in units of the kernel's width, or points would overshoot their groups.
LONGEST_STEP = 2.0
# The grid has this many nodes to a unit, within these bounds a side. Finer is slower, and spaces close points better.
NODES_A_UNIT, NODES = 2.5, (32, 384)


def lay_out(vectors: Floats, neighbours: Neighbours) -> Floats:
    """(N, 2) positions from 0 to 1 for (N, D) vectors."""
    if len(vectors) < 2:
        return np.full((len(vectors), 2), 0.5, np.float32)
    edges = sparse.coo_array(neighbours.graph(_affinities(neighbours.cosines) / 2))
    random = np.random.default_rng(0)
    points, speed = _start(vectors), np.zeros(len(vectors), np.complex64)
    for steps, exaggeration, momentum in PHASES:
        # No force could part points that coincide.
        points = points + 0.001 * _as_points(random.standard_normal((len(points), 2), np.float32))
        for _ in range(steps):
            speed = momentum * speed + _attraction(points, edges) + _repulsion(points) / exaggeration
            speed /= np.maximum(np.abs(speed) / LONGEST_STEP, 1)
            points = points + speed
    positions = np.stack([points.real, points.imag], axis=1)
    middle = (positions.min(axis=0) + positions.max(axis=0)) / 2
    scaled: Floats = 0.5 + (positions - middle) / max(np.ptp(positions, axis=0).max(), 1e-9)
    return scaled.clip(0, 1)


def _affinities(cosines: Floats) -> Floats:
    """(N, K) weights that sum to one in each row, with a Gaussian's width found by bisection for the perplexity."""
    distances = cosines[:, :1] - cosines
    entropy_wanted = np.log(min(PERPLEXITY, max(cosines.shape[1] / 3, 1)))
    log_precision = np.full((len(cosines), 1), 3, np.float32)
    for halvings in range(12):
        weights: Floats = np.exp(-np.exp(log_precision) * distances)
        weights /= weights.sum(axis=1, keepdims=True)
        entropy = -(weights * np.log(weights + 1e-12)).sum(axis=1, keepdims=True)
        log_precision += np.sign(entropy - entropy_wanted) * 4 / 2**halvings
    return weights


def _start(vectors: Floats) -> Points:
    """Along the two principal axes, which keeps the broad arrangement."""
    return _as_points(0.1 * (vectors @ Projection.fit(vectors, 2).axes))


def _as_points(positions: Floats) -> Points:
    """From (N, 2), or from (N, 1) where the vectors vary in one way only."""
    points: Points = positions @ np.array([1, 1j], np.complex64)[: positions.shape[1]]
    return points


def _attraction(points: Points, edges: Any) -> Points:
    offsets = points[edges.col] - points[edges.row]
    pulls = offsets * (edges.data / (1 + offsets.real**2 + offsets.imag**2))
    summed: Points = np.add.reduceat(pulls, np.searchsorted(edges.row, np.arange(len(points))))
    return summed


def _repulsion(points: Points) -> Points:
    """N · Σⱼ q²(yᵢ − yⱼ) / Z, where q = 1 / (1 + |yᵢ − yⱼ|²), and Z sums q over all pairs."""
    positions = np.stack([points.real - points.real.min(), points.imag - points.imag.min()])
    extent = max(float(positions.max()), 1e-6)
    nodes = fft.next_fast_len(int(np.clip(NODES_A_UNIT * extent, *NODES)))
    spacing, side = extent / (nodes - 2), 2 * nodes  # padded, as the convolution wraps around
    shares, cells = np.modf(positions / spacing)
    corners = ((0, 0), (0, 1), (1, 0), (1, 1))
    places = np.array([(cells[0] + x) * side + cells[1] + y for x, y in corners], np.intp)
    weights = np.array([np.abs(1 - x - shares[0]) * np.abs(1 - y - shares[1]) for x, y in corners])
    density = np.bincount(places.ravel(), weights.ravel(), side**2).astype(np.float32)

    steps = (fft.fftfreq(side) * side * spacing).astype(np.float32)
    q = 1 / (1 + steps[:, None] ** 2 + steps**2)
    spectrum, along_x = fft.rfft2(density.reshape(side, side)), q * q * steps[:, None]
    closeness, push_x, push_y = (
        (fft.irfft2(spectrum * fft.rfft2(kernel)).ravel()[places] * weights).sum(axis=0)
        for kernel in (q, along_x, along_x.T)
    )
    own = np.einsum(
        "ab,an,bn->", [[q[x - u, y - v] for x, y in corners] for u, v in corners], weights, weights
    )
    pushes: Points = (push_x + 1j * push_y) * (len(points) / max(float(closeness.sum() - own), 1e-6))
    return pushes
