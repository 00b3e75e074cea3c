"""What is learnt from a collection's labels: S3R, and the probability that each label is a class."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.classification.classifier import Classifier, cross_validate, fit_sharpness, softmax
from models.classification.familiarity import familiarity_measures, usual_cosine
from models.classification.logistic import Logistic
from models.classification.predictability import (
    Examples,
    HeldOut,
    coherence,
    is_usable,
    label_measures,
    predictability,
)
from models.classification.s3r import S3R
from models.projection import Projection

# A query is compared with this many of a class's examples by embedding, and with the nearest few patch by patch.
MOST_COMPARED, COMPARED_EXAMPLES = 200, 5
# How steeply a label gives way once it is less likely a class than not. Less lets `unsorted` take a class's members.
JUNK_PENALTY = 8


@dataclass(frozen=True)
class LabelModel:
    """S3R, trained on every label, with its (N,) `example_labels` and three (K,) facts about each label.

    `is_class` is a label's `predictability`, or 1 where its pictures all show one thing. `usual_cosine` is
    how near an example's nearest neighbour tends to be.
    """

    classifier: Classifier
    example_labels: Ints
    predictability: Floats
    is_class: Floats
    coherence: Floats
    usual_cosine: float

    @classmethod
    def fit(cls, features: Floats, examples: Examples, class_test: Logistic) -> Self | None:
        """None if no label is usable. S3R reads the (N, D) `features`, and all else the examples' embeddings."""
        labels, usual = examples.labels, usual_cosine(examples.embeddings)
        held_out = cross_validate(features, examples)
        predictable = predictability(label_measures(examples, usual, held_out), class_test)
        if not is_usable(examples, predictable):
            return None
        is_class = np.maximum(predictable, examples.group_counts == 1)
        classifier = Classifier.fit(features, labels, class_sharpness(held_out, labels, is_class >= 0.5))
        return cls(classifier, labels, predictable, is_class, coherence(examples.embeddings, labels), usual)

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        s3r = S3R(*(arrays[field.name] for field in fields(S3R)))
        projection = Projection(arrays["mean"], arrays["axes"]) if "axes" in arrays else None
        classifier = Classifier(
            s3r, arrays["centre"], arrays["spread"], float(arrays["sharpness"]), projection
        )
        return cls(classifier, *(arrays[field.name][()] for field in fields(cls)[1:]))

    def arrays(self) -> dict[str, Any]:
        """By name, all that `of_arrays` needs."""
        parts = self, self.classifier, self.classifier.s3r, self.classifier.projection
        named = (pair for part in parts if part for pair in vars(part).items())
        return {name: value for name, value in named if isinstance(value, np.ndarray | float)}

    def shares(self, logits: Floats) -> Floats:
        """(K,) probabilities from a classifier's logits, supposing that the picture has one of the labels.

        Labels that are more likely classes than not keep their order. The others, such as `unsorted`, give way.
        """
        return softmax(logits + JUNK_PENALTY * np.log((2 * self.is_class).clip(1e-6, 1)))

    def likeliest(self, features: Floats) -> int:
        """The label of a picture with these (D,) features."""
        return int(self.shares(self.classifier.logits(features[None])[0]).argmax())

    def likeliest_examples(self, features: Floats) -> Ints:
        """Rows of the examples of that label."""
        return np.flatnonzero(self.example_labels == self.likeliest(features))[:MOST_COMPARED]

    def measures(self, features: Floats, cosines: Floats) -> dict[str, float]:
        """What says whether a picture is of that label at all, given its cosines with the `likeliest_examples`."""
        label = self.likeliest(features)
        margin = float(self.classifier.margins(features[None])[0, label])
        return familiarity_measures(cosines, float(self.coherence[label]), self.usual_cosine, margin)


def class_sharpness(held_out: HeldOut, labels: Ints, is_class: Mask) -> float:
    """The inverse temperature, fitted on the classes alone: folders that cannot be told apart would lower it."""
    truths = labels[held_out.rows]
    counted = is_class[truths]
    return fit_sharpness(held_out.scores[counted][:, is_class], (is_class.cumsum() - 1)[truths[counted]])
