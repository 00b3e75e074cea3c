"""S3R on a picture's features and its text vector together, with a Gaussian kernel.

Side by side the two gain little in a linear S3R. The kernel lets one vector's evidence depend on the other's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from models.arrays import Floats, Ints, Mask, unit
from models.classification.classifier import SETTINGS, cross_validate, held_out_scores
from models.classification.label_model import LabelModel, class_sharpness
from models.classification.predictability import Examples, HeldOut
from models.classification.s3r import S3R
from models.classification.scaling import scaling

# How fast the kernel falls with the cosine. Zero would be linear, and much more a nearest-neighbour rule.
NARROWNESS = 1.5
# The share of the margins that stays with the S3R of the features alone, which is steadier on few examples.
PLAIN_SHARE = 0.25
# Added to the kernel's diagonal, so that copies among the examples leave it invertible.
_JITTER = 1e-4


@dataclass(frozen=True)
class JointClassifier:
    """A kernel S3R: `s3r` reads a picture's kernel values with the standardised (N, D + 768) `examples`."""

    s3r: S3R
    examples: Floats
    centre: Floats
    spread: Floats
    sharpness: float

    @classmethod
    def fit(
        cls, features: Floats, text_vectors: Floats, examples: Examples, plain: LabelModel
    ) -> Self | None:
        """None unless it mistakes fewer held-out examples than the `plain` model, which learnt from the same ones."""
        centre, spread = scaling(np.hstack([features, text_vectors]))
        joined, labels = _joined(features, text_vectors, centre, spread), examples.labels

        def decide(kept: Ints, held: Ints) -> Floats:
            return _kernel_s3r(joined[kept], labels[kept]).decision(_kernel(joined[held], joined[kept]))

        alone, together = cross_validate(features, examples), held_out_scores(decide, examples)
        together = replace(together, scores=_blend(together.scores, alone.scores))
        is_class = plain.is_class >= 0.5
        if _mistakes(together, labels, is_class) >= _mistakes(alone, labels, is_class):
            return None
        sharpness = class_sharpness(together, labels, is_class)
        return cls(_kernel_s3r(joined, labels), joined, centre, spread, sharpness)

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        s3r = S3R(*(arrays[field.name] for field in fields(S3R)))
        return cls(s3r, *(arrays[field.name][()] for field in fields(cls)[1:]))

    def arrays(self) -> dict[str, Any]:
        return vars(self.s3r) | {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def logits(self, features: Floats, text_vectors: Floats, plain: LabelModel) -> Floats:
        """(N, K), after temperature scaling."""
        values = _kernel(_joined(features, text_vectors, self.centre, self.spread), self.examples)
        return self.sharpness * _blend(self.s3r.decision(values), plain.classifier.margins(features))


def _joined(features: Floats, text_vectors: Floats, centre: Floats, spread: Floats) -> Floats:
    """Unit vectors, in which the two parts weigh the same."""
    standard = (np.hstack([features, text_vectors]) - centre) / spread
    parts = np.hsplit(standard, [features.shape[1]])
    return unit(np.hstack([unit(part) for part in parts])).astype(np.float32)


def _kernel(a: Floats, b: Floats) -> Floats:
    values: Floats = np.exp(NARROWNESS * (a @ b.T - 1))
    return values


def _kernel_s3r(examples: Floats, labels: Ints) -> S3R:
    """S3R trained on the kernel's Cholesky factor, with its weights converted to read kernel values."""
    from scipy.linalg import cholesky, solve_triangular

    points = cholesky(_kernel(examples, examples) + _JITTER * np.eye(len(examples)), lower=True)
    centre = points.mean(axis=0)
    s3r = S3R.fit((points - centre).astype(np.float32), labels, SETTINGS)
    weights = solve_triangular(points, s3r.weights.T, lower=True, trans="T").T
    return replace(s3r, weights=weights.astype(np.float32), biases=s3r.biases - s3r.weights @ centre)


def _blend(margins: Floats, plain_margins: Floats) -> Floats:
    return (1 - PLAIN_SHARE) * margins + PLAIN_SHARE * plain_margins


def _mistakes(held_out: HeldOut, labels: Ints, is_class: Mask) -> int:
    """Held-out errors on true classes. A mixed folder's pictures are classified right only by luck."""
    truths = labels[held_out.rows]
    return int(np.count_nonzero((held_out.scores.argmax(axis=1) != truths) & is_class[truths]))
