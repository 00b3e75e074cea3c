"""Coding: which visual words each local descriptor activates, and how strongly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.jit import compiled
from models.words.codebook import Codebook
from models.words.shortlist import nearest

NEIGHBOURS = 5
# The width of soft assignment, in RootSIFT distance: wider shares a descriptor among more words.
SOFT_SIGMA = 0.12
# Soft activations under this are dropped, which keeps the words of a picture few.
FAINTEST = 0.02
# LLC's ridge, as a share of the local covariance's trace: larger evens out the weights.
RIDGE = 0.01


@dataclass(frozen=True)
class Codes:
    """The (N, A) `words` of N descriptors, out of `size`, and their (N, A) `activations`."""

    words: Ints
    activations: Floats
    size: int


Coding = Callable[[Floats, Codebook], Codes]


def hard(descriptors: Floats, codebook: Codebook) -> Codes:
    """Each of the (N, D) descriptors activates its nearest word."""
    words, distances = nearest(descriptors, codebook, 1)
    return Codes(words, np.ones_like(distances), len(codebook))


def soft(descriptors: Floats, codebook: Codebook) -> Codes:
    """Each activates its nearest words by a Gaussian of the distance (van Gemert et al., 2010)."""
    words, distances = nearest(descriptors, codebook, min(NEIGHBOURS, len(codebook)))
    activations = np.exp((distances[:, :1] - distances) / (2 * SOFT_SIGMA**2))
    activations /= activations.sum(axis=1, keepdims=True)
    return Codes(words, activations * (activations >= FAINTEST), len(codebook))


def llc(descriptors: Floats, codebook: Codebook) -> Codes:
    """Each is rebuilt from its nearest words, by weights that sum to one (Wang et al., 2010)."""
    words, distances = nearest(descriptors, codebook, min(NEIGHBOURS, len(codebook)))
    weights = np.empty(words.shape, np.float32)
    _rebuild(codebook.words, np.ascontiguousarray(words), np.ascontiguousarray(distances), weights)
    return Codes(words, weights, len(codebook))


CODINGS: dict[str, Coding] = {"hard": hard, "soft": soft, "llc": llc}


@compiled
def _rebuild(vectors: Floats, words: Ints, distances: Floats, solved: Floats) -> None:
    """Solve C·w = 1 for each descriptor x, where C holds the products (a − x)·(b − x) of its words."""
    points, count = words.shape
    # Descriptors lie along the last axis, so that vector instructions solve many systems at once.
    systems = np.empty((count, count, points), np.float32)
    for point in range(points):
        trace = np.float32(1e-6)
        for a in range(count):
            trace += distances[point, a]
        for a in range(count):
            systems[a, a, point] = distances[point, a] + RIDGE * trace
            for b in range(a):
                first, second, apart = words[point, a], words[point, b], np.float32(0)
                for axis in range(vectors.shape[1]):
                    gap = vectors[first, axis] - vectors[second, axis]
                    apart += gap * gap
                product = (distances[point, a] + distances[point, b] - apart) / 2
                systems[a, b, point] = systems[b, a, point] = product
    weights = np.ones((count, points), np.float32)
    for a in range(count):  # Gauss-Jordan; a positive definite matrix needs no pivoting
        for b in range(count):
            if b != a:
                factor = systems[b, a] / systems[a, a]
                for column in range(a + 1, count):
                    systems[b, column] -= factor * systems[a, column]
                weights[b] -= factor * weights[a]
    for a in range(count):
        weights[a] /= systems[a, a]
    solved[:] = (weights / weights.sum(axis=0)).T
