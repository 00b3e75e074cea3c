"""Leave-one-out scores for each picture's label, by kernel ridge regression.

Ridge regression gives held-out scores in closed form, so every picture is judged by all the rest at the cost
of one training.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask, unit
from models.classification.classifier import softmax
from models.classification.predictability import Examples

# The Gaussian kernel's steepness, and the ridge. A steeper kernel or a smaller ridge fits finer detail, and noise.
KERNEL_STEEPNESS, RIDGE = 3.0, 0.4
# Pictures whose centred features have this cosine are taken for copies, whatever their labels.
COPY_COSINE = 0.93
# In each round a doubted label gives way to the likely one, so that mistakes stop misleading their neighbours.
ROUNDS = 3
SUPPOSED_MISTAKES, SHARPNESS = 0.05, 12
# A picture's scores are normalised, but those shorter than this stay small, as they say little.
FAINT = 0.15
# A picture's closeness to a label is its mean cosine with so many of the label's nearest.
NEAREST = 3


@dataclass(frozen=True)
class RidgeScores:
    """(N,) held-out scores for each picture's own label, and for its `rival`, the best of the others.

    Support runs from about 0, for a label that nothing speaks for, to 1, for one that has no rival.
    Closeness is a cosine, and NaN where the label has no other picture to compare with.
    """

    support: Floats
    closeness: Floats
    rival: Ints
    rival_support: Floats
    rival_closeness: Floats
    is_testable: Mask
    """False where the picture and its like are most of their label, and so cannot be judged by the rest."""

    @classmethod
    def of(cls, features: Floats, examples: Examples) -> Self:
        """From (N, D) features. Time is cubic in N."""
        labels, rows = examples.labels, np.arange(len(features))
        supports, held_out = _supports(features, examples)
        is_own = labels[:, None] == np.arange(supports.shape[1])
        rival = np.where(is_own, -np.inf, supports).argmax(axis=1)
        cosines = np.where(held_out, -np.inf, examples.embeddings @ examples.embeddings.T)
        return cls(
            supports[rows, labels],
            _closeness(cosines, labels[:, None] == labels),
            rival,
            supports[rows, rival],
            _closeness(cosines, rival[:, None] == labels),
            ~is_most_of_label(examples),
        )


def is_most_of_label(examples: Examples) -> Mask:
    """(N,): whether a picture's group is over half of its label."""
    leaders, labels = examples.leaders, examples.labels
    found: Mask = 2 * np.bincount(leaders)[leaders] > np.bincount(labels)[labels]
    return found


def held_out_supports(features: Floats, examples: Examples) -> Floats:
    """(N, K): each picture's held-out support for every label."""
    return _supports(features, examples)[0]


def _supports(features: Floats, examples: Examples) -> tuple[Floats, Mask]:
    """The (N, K) supports, and the (N, N) pictures left out in scoring each one: itself, its group and its copies."""
    labels, centred = examples.labels, unit(features - features.mean(axis=0))
    cosines = centred @ centred.T
    held_out = (cosines > COPY_COSINE) | (examples.leaders[:, None] == examples.leaders)
    influences = _influences(np.exp(KERNEL_STEEPNESS * (cosines - 1)), held_out)
    given = labels[:, None] == np.arange(labels.max() + 1)
    likelihoods = np.where(given, 1 - SUPPOSED_MISTAKES, SUPPOSED_MISTAKES / max(labels.max(), 1))
    scores = influences @ given.astype(np.float32)
    for _ in range(ROUNDS - 1):
        believed = softmax(SHARPNESS * scores) * likelihoods
        scores = influences @ (believed / believed.sum(axis=1, keepdims=True)).astype(np.float32)
    return scores / np.hypot(np.linalg.norm(scores, axis=1, keepdims=True), FAINT), held_out


def _influences(kernel: Floats, held_out: Mask) -> Floats:
    """(N, N): what each picture's label adds to each one's scores, had those `held_out` been left out of training."""
    from scipy.linalg import inv

    inverse = inv(kernel + RIDGE * np.eye(len(kernel), dtype=np.float32))
    alike = defaultdict(list)
    for row, packed in enumerate(np.packbits(held_out, axis=1)):
        alike[packed.tobytes()].append(row)
    influences = np.empty_like(kernel)
    for rows in alike.values():
        left_out = np.flatnonzero(held_out[rows[0]])
        picked = (left_out[:, None] == rows).astype(np.float32)
        influences[rows] = -np.linalg.solve(inverse[np.ix_(left_out, left_out)], picked).T @ inverse[left_out]
    influences[held_out] = 0
    return influences


def _closeness(cosines: Floats, counted: Mask) -> Floats:
    nearest = np.sort(np.where(counted, cosines, -np.inf), axis=1)[:, -NEAREST:]
    found: Floats = np.ma.masked_invalid(nearest).mean(axis=1).filled(np.nan)
    return found
