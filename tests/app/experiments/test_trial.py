from dataclasses import replace

import numpy as np
import pytest

from app.experiments.dataset import Split
from app.experiments.trial import SUB_SEMANTIC, Method, Trial
from models.arrays import unit
from models.classification.s3r import Settings

LABELS = np.arange(60) % 3
SPLIT = Split(np.arange(30), np.arange(30, 60))


@pytest.fixture
def vectors():
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(3, 200))[LABELS] / 4 + rng.normal(size=(60, 200))).astype(np.float32)
    vectors[3] = vectors[0]
    return vectors


def test_coordinates_keep_every_product_with_a_training_image(vectors):
    trial = Trial.of(vectors @ vectors.T, LABELS, SPLIT, seed=0)
    np.testing.assert_allclose(
        np.r_[trial.train, trial.test] @ trial.train.T, vectors @ vectors[:30].T, atol=1e-3
    )


def test_settings_are_chosen_without_the_test_side_and_never_against_the_user(vectors):
    trial = replace(Trial.of(vectors @ vectors.T, LABELS, SPLIT, seed=0), test=None, test_labels=None)
    settings = SUB_SEMANTIC.fixing({"alpha": 0.25, "subspaces": 2}).tune(trial)
    assert (settings.alpha, settings.subspaces) == (0.25, 2)


def test_cross_validation_finds_the_setting_that_works(vectors):
    def scores(fold, settings):
        return np.eye(3)[(fold.test_labels + (settings.cost != 7)) % 3]

    trial = Trial.of(vectors @ vectors.T, LABELS, SPLIT, seed=0)
    assert Method(scores, Settings(), {"cost": (5, 7, 9)}).tune(trial).cost == 7
