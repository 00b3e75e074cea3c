"""What is learnt of a collection's labels: S3R, and how far each label can be believed."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.classification.classifier import Classifier, cross_validate, fit_sharpness
from models.classification.familiarity import closeness, familiarity, usual_cosine
from models.classification.predictability import (
    LOOSER_BY,
    Examples,
    HeldOut,
    coherence,
    is_usable,
    predictability,
)
from models.classification.s3r import S3R
from models.projection import Projection

# The pictures of a class that a query is compared with. More costs time, and changes little.
MOST_COMPARED = 200
# Even a stranger's classes keep their order.
LEAST_KNOWN = 1e-4


@dataclass(frozen=True)
class LabelModel:
    """`example_labels` is (N,), and the other arrays are (K,).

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
    def fit(cls, features: Floats, examples: Examples) -> Self | None:
        """None if no label is usable. S3R reads the (N, D) `features`, and all else the examples' embeddings."""
        labels, usual = examples.labels, usual_cosine(examples.embeddings)
        held_out = cross_validate(features, examples)
        predictable = predictability(examples, usual, held_out)
        if not is_usable(examples, predictable):
            return None
        is_class = np.maximum(predictable, examples.group_counts == 1)
        coherences = coherence(examples.embeddings, labels)
        kept = ~unsorted(examples, predictable, coherences, usual)
        classifier = Classifier.fit(
            features[kept], labels[kept], class_sharpness(held_out, labels, is_class > 0)
        )
        return cls(classifier, labels, predictable, is_class, coherences, usual)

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

    def likeliest_examples(self, features: Floats) -> Ints:
        """Rows of the class that a picture with these (D,) features would fall in."""
        likeliest = self.classifier.margins(features[None]).argmax()
        return np.flatnonzero(self.example_labels == likeliest)[:MOST_COMPARED]

    def chances(self, features: Floats, cosines: Floats, detail: float = 0) -> Floats:
        """(K,), given its cosines with the `likeliest_examples`. What they leave of 1 is: none of the labels."""
        [margins], usual = self.classifier.margins(features[None]), self.usual_cosine
        known = familiarity(
            float(closeness(cosines)) / usual, self.coherence[margins.argmax()] / usual, margins.max(), detail
        )
        chances: Floats = max(known, LEAST_KNOWN) * self.classifier.probabilities(features[None])[0]
        return chances


def class_sharpness(held_out: HeldOut, labels: Ints, is_class: Mask) -> float:
    """Among the classes alone, as folders that cannot be told apart would make them all timid."""
    truths = labels[held_out.rows]
    counted = is_class[truths]
    return fit_sharpness(held_out.scores[counted][:, is_class], (is_class.cumsum() - 1)[truths[counted]])


def unsorted(examples: Examples, predictable: Floats, coherences: Floats, usual: float) -> Mask:
    """(N,): pictures of a class that lie in a mixed folder, and would teach S3R that they are not of it."""
    embeddings, labels = examples.embeddings, examples.labels
    found = np.zeros(len(labels), bool)
    for label in np.flatnonzero(predictable == 1):
        rows = ((predictable == 0) & (coherences < coherences[label] - LOOSER_BY * usual))[labels]
        near = closeness(embeddings[rows] @ embeddings[labels == label].T)
        found[rows] |= near > coherences[label] - LOOSER_BY * usual
    found[np.unique(labels, return_index=True)[1]] &= np.bincount(labels, ~found) > 0  # each label keeps one
    return found
