"""S3R as the product uses it: with calibrated probabilities, and a short vector for ranking by class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, unit
from models.classification.predictability import Examples, HeldOut
from models.classification.s3r import S3R, Settings
from models.classification.scaling import scaling_for
from models.projection import Projection

# Training is quadratic in images, and the sub-spaces grow with the classes.
MOST_IMAGES = 3000
MOST_CLASSES = 500
VECTOR_SIZE = 256
# The normalised Laplacian gives sub-sets of like size, where the paper's sets single odd images apart.
SETTINGS = Settings(cost=1, normalised=True)
FOLDS = 3
# Held-out images are enough once there are this many; each further fold costs a whole training.
ENOUGH_HELD_OUT = 900
# What an SVM's margin is usually worth in log odds. It is the prior, where few images are held out.
USUAL_SHARPNESS = 3.0
# The final model has seen every image, and its margins are wider than those of the folds. 1 is too sure.
FINAL_SHARPNESS = 0.87
# In the short vector, the sub-semantic part beside the class's: more tells a class's members apart better.
SUBSPACE_SHARE = 0.5
# Two classes whose margins are nearer than this nearly tie. Wider gives more pictures a second look.
CLOSE_CALL = 0.6


@dataclass(frozen=True)
class Classifier:
    """S3R on standardised features. `sharpness` is the inverse temperature of its probabilities."""

    s3r: S3R
    centre: Floats
    spread: Floats
    sharpness: float
    projection: Projection | None = None

    @classmethod
    def fit(cls, features: Floats, labels: Ints, sharpness: float = USUAL_SHARPNESS) -> Self:
        """On (N, D) features with (N,) labels from 0 to K − 1."""
        centre, spread = scaling_for(labels, features)
        model = cls(S3R.fit(unit((features - centre) / spread), labels, SETTINGS), centre, spread, sharpness)
        vectors = model.vectors(features)
        if vectors.shape[1] <= VECTOR_SIZE:
            return model
        return replace(model, projection=Projection.fit(vectors, VECTOR_SIZE))

    def margins(self, features: Floats) -> Floats:
        """(N, K): about 1 for a clear member of a class, and −1 for a clear stranger to it."""
        return self.s3r.decision(self._standard(features))

    def logits(self, features: Floats) -> Floats:
        """(N, K): the margins after temperature scaling."""
        return self.sharpness * self.margins(features)

    def probabilities(self, features: Floats) -> Floats:
        """(N, K), supposing that each picture shows one of the classes."""
        return softmax(self.logits(features))

    def is_in_doubt(self, features: Floats) -> bool:
        """Whether no class claims a picture with these (D,) features, or two nearly tie."""
        second, first = np.sort(self.margins(features[None])[0])[-2:]
        return bool(first < 0 or first - second < CLOSE_CALL)

    def vectors(self, features: Floats) -> Floats:
        """(N, at most 256) unit vectors: near each other for one class, and nearer for one sub-space."""
        subspaces = self.s3r.transform(self._standard(features))
        subspaces = SUBSPACE_SHARE * unit(subspaces - subspaces.mean(axis=1, keepdims=True))
        joined = unit(np.hstack([np.sqrt(self.probabilities(features)), subspaces])).astype(np.float32)
        return unit(self.projection(joined)) if self.projection else joined

    def _standard(self, features: Floats) -> Floats:
        return unit((features - self.centre) / self.spread)


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def place_in_class(labels: Ints) -> Ints:
    """For each image, how many of its class come before it."""
    order = np.argsort(labels, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places


def cross_validate(features: Floats, examples: Examples) -> HeldOut:
    """S3R's scores for groups that it had not seen."""
    centre, spread = scaling_for(examples.labels, features)
    standard = unit((features - centre) / spread)

    def decide(kept: Ints, held: Ints) -> Floats:
        return S3R.fit(standard[kept], examples.labels[kept], SETTINGS).decision(standard[held])

    return held_out_scores(decide, examples)


def held_out_scores(decide: Callable[[Ints, Ints], Floats], examples: Examples) -> HeldOut:
    """Grouped cross-validation: `decide` learns from some rows and scores others. A label's only group stays in."""
    labels, leading = examples.labels, examples.is_leader
    turns = np.zeros(len(labels), int)
    turns[leading] = place_in_class(labels[leading]) % FOLDS
    folds = np.where(examples.group_counts[labels] > 1, turns[examples.leaders], -1)
    rows, scores = [labels[:0]], [np.zeros((0, labels.max() + 1))]
    for fold in np.unique(folds[folds >= 0]):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if sum(map(len, rows)) < ENOUGH_HELD_OUT:
            scores.append(decide(kept, held))
            rows.append(held)
    return HeldOut(np.concatenate(rows), np.concatenate(scores))


def fit_sharpness(scores: Floats, labels: Ints) -> float:
    """Temperature scaling: the likeliest factor, drawn towards the usual one while evidence is thin.

    scikit-learn's takes no such prior, and grows without bound where every held-out image is told right.
    """
    steps = np.linspace(-3, 3, 61)
    losses = [
        2 * step**2
        - np.log(
            softmax(USUAL_SHARPNESS * np.exp(step) * scores)[np.arange(len(labels)), labels] + 1e-6
        ).sum()
        for step in steps
    ]
    return float(FINAL_SHARPNESS * USUAL_SHARPNESS * np.exp(steps[np.argmin(losses)]))
