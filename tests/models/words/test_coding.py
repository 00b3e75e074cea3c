import numpy as np
import pytest
from skimage.data import astronaut, camera

from models.features.dense_sift import dense_sift
from models.words.codebook import Codebook
from models.words.coding import CODINGS, FAINTEST, RIDGE, SOFT_SIGMA, hard, llc, soft


@pytest.fixture(scope="module")
def descriptors():
    return dense_sift(camera())[0][::20]


@pytest.fixture(scope="module", params=[20, 100, 1024])
def codebook(request):
    return Codebook.kmeans(dense_sift(astronaut()[..., 1])[0], request.param)


def squared_distances(descriptors, words):
    return ((descriptors[:, None] - words).astype(float) ** 2).sum(axis=2)


def test_the_shortlist_finds_nearly_all_the_nearest_words(descriptors, codebook):
    exact = np.argsort(squared_distances(descriptors, codebook.words))[:, :5]
    assert (hard(descriptors, codebook).words == exact[:, :1]).mean() > 0.99
    assert (llc(descriptors, codebook).words[:, :, None] == exact[:, None]).any(axis=1).mean() > 0.97


def test_soft_activations_are_a_normalised_gaussian(descriptors, codebook):
    codes = soft(descriptors, codebook)
    expected = np.exp(-squared_distances(descriptors, codebook.words[codes.words]) / (2 * SOFT_SIGMA**2))
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(codes.activations, expected * (expected >= FAINTEST), atol=1e-4)


def test_llc_solves_the_constrained_least_squares(descriptors, codebook):
    codes = llc(descriptors, codebook)
    for descriptor, words, weights in zip(descriptors, codes.words, codes.activations, strict=True):
        shifted = (codebook.words[words] - descriptor).astype(float)
        covariance = shifted @ shifted.T
        expected = np.linalg.solve(covariance + RIDGE * np.trace(covariance) * np.eye(5), np.ones(5))
        np.testing.assert_allclose(weights, expected / expected.sum(), atol=1e-3)


@pytest.mark.parametrize("coding", CODINGS.values())
@pytest.mark.parametrize("size", [1, 3, 70])
@pytest.mark.parametrize("count", [0, 4])
def test_a_codebook_of_identical_words_still_codes(coding, size, count):
    blank = np.zeros((size + count, 128), np.float32)
    codes = coding(blank[:count], Codebook(blank[:size], blank[:1]))
    assert ((codes.words >= 0) & (codes.words < size)).all()
    np.testing.assert_allclose(codes.activations.sum(axis=1), np.ones(count), atol=1e-5)
