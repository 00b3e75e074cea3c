"""Choosing sub-spaces under a sparsity constraint, which the S3R paper leaves as future work.

The constraint is on their number: which few, taken together, predict every class with the least squared
error? Simultaneous orthogonal least squares answers greedily, so each choice holds the smaller ones.
"""

import numpy as np

from models.arrays import Floats, Ints
from models.classification.s3r import S3R, Settings
from models.classification.svm import one_against_all

# Added to a candidate's squared length, as a share of the mean: a near copy of a chosen one gains nothing.
RIDGE = 1e-3


def choose(vectors: Floats, labels: Ints, count: int) -> Ints:
    """Up to `count` columns of the (N, S) sub-semantic vectors, the most useful first."""
    columns = (vectors - vectors.mean(axis=0)).astype(np.float64)
    targets = one_against_all(labels).T
    ridge = RIDGE * (columns**2).sum(axis=0).mean() or 1
    chosen: list[int] = []
    for _ in range(min(count, columns.shape[1])):
        lengths = (columns**2).sum(axis=0)
        gains = ((columns.T @ targets) ** 2).sum(axis=1) / (lengths + ridge)
        gains[chosen] = -1
        best = int(gains.argmax())
        chosen.append(best)
        # What is left of the others is what they can add to the choice so far.
        columns -= np.outer(columns[:, best], columns[:, best] @ columns / (lengths[best] or 1))
    return np.array(chosen)


def keep(model: S3R, kept: Ints, features: Floats, labels: Ints, settings: Settings) -> S3R:
    """The model with only the `kept` sub-spaces, and its classifier trained again on them."""
    return S3R.from_subspaces(model.weights[kept], model.biases[kept], features, labels, settings)
