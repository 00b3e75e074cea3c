import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.classification.s3r import EXEMPLARS, S3R, SEMANTIC_SPACE, Settings, find_subsets, weak_semantics
from models.classification.svm import Gram


def views(seed, each=10):
    """Four classes of three distinct views each: features, labels and views."""
    view = np.repeat(np.arange(12), each)
    centres = np.random.default_rng(0).normal(size=(12, 40))
    return centres[view] + np.random.default_rng(seed).normal(0, 0.3, (len(view), 40)), view // 3, view


@pytest.mark.parametrize("normalised", [True, False])
@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_sub_sets_are_the_views_of_a_class(alpha, normalised):
    features, labels, view = views(1)
    subsets = find_subsets(Gram.of(features), labels, Settings(alpha, 3, normalised=normalised))
    assert sorted(view[members].tolist() for members in subsets) == [[each] * 10 for each in range(12)]


@pytest.mark.parametrize(
    ("settings", "size"), [(Settings(subspaces=3), 12), (SEMANTIC_SPACE, 4), (EXEMPLARS, 120)]
)
def test_new_images_get_their_class(settings, size):
    features, labels, _ = views(1)
    model = S3R.fit(features, labels, settings)
    assert model.transform(features).shape == (120, size)
    assert model.decision(views(2)[0]).argmax(axis=1).tolist() == labels.tolist()


def test_one_sub_set_for_each_image_is_the_exemplar_representation():
    features, labels, _ = views(1)
    expected = weak_semantics(Gram.of(features), labels, EXEMPLARS)
    np.testing.assert_allclose(S3R.fit(features, labels, EXEMPLARS).transform(features), expected, atol=1e-3)


def test_a_class_of_one_image_is_recognised_beside_large_ones():
    features, labels, view = views(1, each=30)
    kept = (labels < 3) | (np.arange(len(labels)) == len(labels) - 1)
    model = S3R.fit(features[kept], labels[kept])
    assert set(model.decision(features[view == 11]).argmax(axis=1)) == {3}


@given(st.lists(st.integers(1, 8), min_size=1, max_size=5), st.integers(1, 6))
def test_identical_images_and_tiny_classes_give_finite_scores(sizes, distinct):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    features = rng.normal(size=(distinct, 8))[rng.integers(0, distinct, len(labels))]
    scores = S3R.fit(features, labels).decision(features)
    assert scores.shape == (len(labels), len(sizes))
    assert np.isfinite(scores).all()


def test_a_stored_model_answers_with_numpy_alone(tmp_path):
    features, labels, _ = views(1)
    np.savez(tmp_path / "model.npz", **asdict(S3R.fit(features, labels)))
    code = """
import sys, numpy
from models.classification.s3r import S3R
assert S3R(**numpy.load(sys.argv[1])).decision(numpy.ones((1, 40))).shape == (1, 4)
assert not {"numba", "scipy", "sklearn", "faiss"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "model.npz"], check=True)
