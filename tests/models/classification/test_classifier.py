import numpy as np
import pytest

from app.evaluate.metrics import calibration_error
from models.arrays import unit
from models.classification.classifier import VECTOR_SIZE, Classifier, cross_validate, fit_sharpness
from models.classification.predictability import Examples


def blobs(labels, spread, seed):
    centres = np.random.default_rng(0).normal(size=(labels.max() + 1, 64))
    return unit(centres[labels] + np.random.default_rng(seed).normal(0, spread, (len(labels), 64))).astype(
        np.float32
    )


@pytest.mark.parametrize("spread", [2, 3.5])
def test_probabilities_are_as_sure_as_they_are_right(spread):
    labels, unseen = np.arange(480) % 8, np.arange(3000) % 8
    known = blobs(labels, spread, 1)
    held_out = cross_validate(known, Examples.grouped(known, labels))
    classifier = Classifier.fit(known, labels, fit_sharpness(held_out.scores, labels[held_out.rows]))
    chances = classifier.probabilities(blobs(unseen, spread, 2))
    assert calibration_error(chances.max(axis=1).tolist(), (chances.argmax(axis=1) == unseen).tolist()) < 0.06


@pytest.mark.parametrize("labels", [np.array([0, 1]), np.array([0, 1, 1, 1, 2, 2]), np.arange(600) % 300])
def test_lone_images_and_hundreds_of_classes_are_learnt_and_get_short_vectors(labels):
    classifier, unseen = Classifier.fit(blobs(labels, 0.3, 1), labels), blobs(labels, 0.3, 2)
    assert (classifier.probabilities(unseen).argmax(axis=1) == labels).all()
    known, asked = classifier.vectors(blobs(labels, 0.3, 1)), classifier.vectors(unseen)
    assert known.shape[1] <= VECTOR_SIZE
    assert (labels[(asked @ known.T).argmax(axis=1)] == labels).all()


def test_an_object_keeps_its_class_before_the_background_that_is_usual_for_another():
    labels = np.arange(120) % 8

    def pictures(backgrounds, seed):
        return np.hstack([blobs(labels, 0.7, seed), *(blobs(backgrounds, 1.2, seed + it) for it in (1, 2))])

    classifier = Classifier.fit(pictures(labels, 1), labels)
    assert (classifier.probabilities(pictures((labels + 1) % 8, 5)).argmax(axis=1) == labels).mean() > 0.95
