"""S3R as the product uses it: with calibrated probabilities, and a short vector for ranking by class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, unit
from models.classification.s3r import S3R, Settings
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
# What an SVM's margin is usually worth in log odds. It stands where too few images are held out to say.
USUAL_SHARPNESS = 3.0
# In the short vector, the sub-semantic part beside the class's: more tells a class's members apart better.
SUBSPACE_SHARE = 0.5


@dataclass(frozen=True)
class Classifier:
    s3r: S3R
    centre: Floats
    spread: Floats
    sharpness: float
    projection: Projection | None = None

    @classmethod
    def fit(cls, features: Floats, labels: Ints) -> Self:
        """On (N, D) features with (N,) labels from 0 to K − 1."""
        centre, variances = features.mean(axis=0), features.var(axis=0)
        # Mean patches vary far less than the class token, and unscaled would hardly count. Few images
        # give poor variances, so those are drawn towards their mean.
        spread = np.sqrt(variances + variances.mean() * 20 / len(features) + 1e-12)
        standard = unit((features - centre) / spread)
        model = cls(
            S3R.fit(standard, labels, SETTINGS), centre, spread, _sharpness(*_held_out(standard, labels))
        )
        vectors = model.vectors(features)
        if vectors.shape[1] <= VECTOR_SIZE:
            return model
        return replace(model, projection=Projection.fit(vectors, VECTOR_SIZE))

    def margins(self, features: Floats) -> Floats:
        """(N, K): about 1 for a clear member of a class, and −1 for a clear stranger to it."""
        return self.s3r.decision(self._standard(features))

    def probabilities(self, features: Floats) -> Floats:
        """(N, K), supposing that each picture shows one of the classes."""
        return softmax(self.sharpness * self.margins(features))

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


def _held_out(features: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Class scores of images that the model had not seen, and their labels. A lone image is never held out."""
    folds = np.where(np.bincount(labels)[labels] > 1, place_in_class(labels) % FOLDS, -1)
    scores, truths = [np.zeros((0, labels.max() + 1))], [labels[:0]]
    for fold in range(FOLDS):
        held = folds == fold
        if held.any() and sum(map(len, truths)) < ENOUGH_HELD_OUT:
            scores.append(S3R.fit(features[~held], labels[~held], SETTINGS).decision(features[held]))
            truths.append(labels[held])
    return np.concatenate(scores), np.concatenate(truths)


def _sharpness(scores: Floats, labels: Ints) -> float:
    """Temperature scaling: the likeliest factor, drawn towards the usual one while evidence is thin."""
    steps = np.linspace(-3, 3, 61)
    losses = [
        2 * step**2
        - np.log(
            softmax(USUAL_SHARPNESS * np.exp(step) * scores)[np.arange(len(labels)), labels] + 1e-6
        ).sum()
        for step in steps
    ]
    return float(USUAL_SHARPNESS * np.exp(steps[np.argmin(losses)]))
