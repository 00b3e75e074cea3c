"""Names for the arrays that pass between the methods, and the few operations that all of them need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one; a zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def largest(values: Floats, count: int) -> Ints:
    """Positions of the `count` largest of the (N,) values, largest first."""
    if count >= len(values):
        return np.argsort(-values, kind="stable")
    chosen = np.sort(np.argpartition(-values, count)[:count])
    return chosen[np.argsort(-values[chosen], kind="stable")]


def integers(listed: str | None) -> Ints:
    """From comma-separated text, which is how SQLite hands over a million numbers quickest."""
    return np.fromstring(listed or "", np.int64, sep=",")


def among(ids: Ints, chosen: Ints) -> Mask:
    """As `np.isin`, for ids that count up from zero: a few times quicker."""
    table = np.zeros(max(ids.max(initial=0), chosen.max(initial=0)) + 1, bool)
    table[chosen] = True
    return table[ids]
