import cv2
import numpy as np
import pytest
from skimage.data import astronaut, chelsea, coffee

from models.words.codebook import Codebook
from models.words.pyramid import dense_descriptors, pyramid_vector


@pytest.fixture(scope="module")
def codebook():
    return Codebook.kmeans(dense_descriptors(chelsea()), 128)


@pytest.mark.parametrize("size", [(1, 1), (3, 5000), (5000, 3), (17, 16), (2000, 1500)])
def test_a_picture_of_any_shape_gives_a_unit_vector_from_a_bounded_number_of_patches(codebook, size):
    pixels = cv2.resize(astronaut(), size)
    vector = pyramid_vector(pixels, codebook)
    assert (vector.shape, vector.dtype) == ((21 * 128,), np.float32)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)
    assert 1 <= len(dense_descriptors(pixels)) <= 2500


def test_an_enlarged_copy_is_nearer_than_another_picture(codebook):
    pictures = astronaut(), cv2.resize(astronaut(), (1500, 1500)), coffee()
    original, enlarged, other = (pyramid_vector(pixels, codebook) for pixels in pictures)
    assert original @ enlarged > original @ other + 0.1
