"""Pooling: the codes of a picture's many descriptors as one vector.

Positions are (N, 2), x and y. A pyramid wants them as fractions of the picture's width and height.
"""

import numpy as np

from models.arrays import Floats, Ints
from models.words import wsa
from models.words.coding import Codes

# Cells along each side, at each level of the pyramid: 21 in all.
GRIDS = (1, 2, 4)


def average(codes: Codes) -> Floats:
    """(K,): each word's mean activation."""
    totals = np.bincount(codes.words.ravel(), codes.activations.ravel(), codes.size)
    return (totals / max(len(codes.words), 1)).astype(np.float32)


def maximum(codes: Codes) -> Floats:
    """(K,): each word's highest activation, and at least zero."""
    pooled = np.zeros(codes.size, np.float32)
    np.maximum.at(pooled, codes.words.ravel(), codes.activations.ravel())
    return pooled


def pyramid(codes: Codes, positions: Floats) -> Floats:
    """(21, K): the maximum in each cell of each level (Lazebnik et al., 2006)."""
    levels = []
    for grid in GRIDS:
        words_by_cell = codes.words + codes.size * _cells(positions, grid)[:, None]
        levels.append(maximum(Codes(words_by_cell, codes.activations, codes.size * grid**2)))
    return np.concatenate(levels).reshape(-1, codes.size)


def arrangement(codes: Codes, positions: Floats, window: Floats | None = None) -> Floats:
    """(K, 4): WSA's counters, with zeros for absent words. LLC's negative weights count for nothing."""
    present, counters = wsa.arrangement(positions, codes.words, np.maximum(codes.activations, 0), window)
    pooled = np.zeros((codes.size, 4), np.float32)
    pooled[present] = counters
    return pooled


def arrangement_pyramid(codes: Codes, positions: Floats) -> Floats:
    """(21, K, 4): WSA among the points of each cell."""
    masks = [_cells(positions, grid) == cell for grid in GRIDS for cell in range(grid**2)]
    parts = [
        (Codes(codes.words[mask], codes.activations[mask], codes.size), positions[mask]) for mask in masks
    ]
    return np.stack([arrangement(*part) for part in parts])


def _cells(positions: Floats, grid: int) -> Ints:
    column, row = np.minimum((positions * grid).astype(np.intp), grid - 1).T
    cells: Ints = row * grid + column
    return cells
