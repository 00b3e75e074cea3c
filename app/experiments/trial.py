"""One split of a data set: classifiers tuned and trained on one side, and scored on the other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from app.experiments.dataset import Split, turns_in_class
from models.arrays import Floats, Ints
from models.classification.s3r import S3R, Settings
from models.classification.svm import Gram, one_against_all

FOLDS = 3
# Added to the diagonal, so that identical images leave the products positive definite.
JITTER = 1e-4

Choices = Mapping[str, Sequence[Any]]
"""The values that cross-validation tries, beside the one it starts from, by the name of the setting."""


@dataclass(frozen=True)
class Trial:
    train: Floats
    train_labels: Ints
    test: Floats
    test_labels: Ints
    seed: int
    _models: dict[Settings, S3R] = field(default_factory=dict)

    @classmethod
    def of(cls, products: Floats, labels: Ints, split: Split, seed: int) -> Self:
        """From all images' (N, N) inner products.

        Images get coordinates in the span of the training images. These keep every product with a training
        image, so a linear method gives what it would on the vectors themselves, which are far longer.
        """
        among_training = products[np.ix_(split.train, split.train)].astype(np.float64)
        train = cholesky(among_training + JITTER * np.eye(len(split.train)), lower=True).astype(np.float32)
        test = solve_triangular(train, products[np.ix_(split.train, split.test)], lower=True).T
        return cls(train, labels[split.train], test, labels[split.test], seed)

    def s3r(self, settings: Settings) -> S3R:
        """Trained on the training side. Settings that differ only in the last stage share the others."""
        early = replace(settings, class_cost=Settings.class_cost)
        if early not in self._models:
            self._models[early] = S3R.fit(self.train, self.train_labels, early, self.seed)
        model = self._models[early]
        if settings == early:
            return model
        return S3R.from_subspaces(model.weights, model.biases, self.train, self.train_labels, settings)

    def class_accuracies(self, scores: Floats) -> Floats:
        """From the (N, K) class scores of the test side, the share of each class that is told right."""
        right = scores.argmax(axis=1) == self.test_labels
        return np.bincount(self.test_labels, right) / np.bincount(self.test_labels)

    @cached_property
    def folds(self) -> list["Trial"]:
        """Trials within the training side, for choosing settings. None if a class has one image there."""
        count = min(FOLDS, np.bincount(self.train_labels).min())
        if count < 2:
            return []
        fold_of = turns_in_class(self.train_labels, self.seed) % count
        features, labels = self.train, self.train_labels
        return [
            Trial(features[~out], labels[~out], features[out], labels[out], self.seed)
            for out in (fold_of == fold for fold in range(count))
        ]


@dataclass(frozen=True)
class Method:
    """A classifier, as the class `scores` it gives a trial's test side, and how its settings are found."""

    scores: Callable[[Trial, Settings], Floats]
    start: Settings
    choices: Choices

    def fixing(self, fixed: Mapping[str, Any]) -> Self:
        choices = {name: values for name, values in self.choices.items() if name not in fixed}
        return replace(self, start=replace(self.start, **fixed), choices=choices)

    def tune(self, trial: Trial) -> Settings:
        """Improve one setting after another, by cross-validation on the training side alone."""
        accuracies: dict[Settings, float] = {}

        def accuracy(settings: Settings) -> float:
            if settings not in accuracies:
                by_fold = (fold.class_accuracies(self.scores(fold, settings)).mean() for fold in trial.folds)
                accuracies[settings] = sum(by_fold)
            return accuracies[settings]

        best = self.start
        for name, values in self.choices.items():
            best = max([best, *(replace(best, **{name: value}) for value in values)], key=accuracy)
        return best

    def class_accuracies(self, trial: Trial) -> Floats:
        return trial.class_accuracies(self.scores(trial, self.tune(trial)))


def _linear_scores(trial: Trial, settings: Settings) -> Floats:
    gram = Gram.of(trial.train, trial.seed)
    weights, biases = gram.hyperplanes(gram.train(one_against_all(trial.train_labels), settings.cost))
    return trial.test @ weights.T + biases


def _s3r_scores(trial: Trial, settings: Settings) -> Floats:
    return trial.s3r(settings).decision(trial.test)


LINEAR_SVM = Method(_linear_scores, Settings(cost=4), {"cost": (1, 16)})
SUB_SEMANTIC = Method(
    _s3r_scores,
    Settings(),
    {"subspaces": (8,), "alpha": (0.1, 0.9), "normalised": (True,), "cost": (8,), "class_cost": (0.15, 2, 8)},
)
