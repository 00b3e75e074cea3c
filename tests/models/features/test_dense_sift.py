import numpy as np
import pytest
from skimage.data import camera

from models.features.dense_sift import CLIP, FAINT, dense_sift


def slow_descriptor(grey, x, y):
    """Every pixel votes for every bin, by how near it is in row, column and orientation."""
    padded = np.pad(grey.astype(float), 1, mode="reflect")
    dy, dx = (slope[1:-1, 1:-1] for slope in np.gradient(padded))
    rows, columns = np.indices(grey.shape) + 0.5
    turns = np.arctan2(dy, dx) / (np.pi / 4)
    bins = np.zeros((4, 4, 8))
    for row, column, orientation in np.ndindex(bins.shape):
        offsets = (rows - y + 6) / 4 - row, (columns - x + 6) / 4 - column, (turns - orientation + 4) % 8 - 4
        nearness = np.prod([np.maximum(1 - np.abs(offset), 0) for offset in offsets], axis=0)
        bins[row, column, orientation] = (nearness * np.hypot(dx, dy)).sum()
    clipped = np.minimum(bins, CLIP * np.linalg.norm(bins)).ravel()
    return np.sqrt(clipped / clipped.sum() * min(bins.sum() / 256 / FAINT, 1))


@pytest.mark.parametrize("crop", [np.s_[150:179, 200:241], np.s_[20:36, 20:36]], ids=["face", "sky"])
def test_descriptors_follow_the_definition(crop):
    grey = camera()[crop]
    descriptors, positions = dense_sift(grey)
    np.testing.assert_allclose(descriptors, [slow_descriptor(grey, x, y) for x, y in positions], atol=5e-3)


@pytest.mark.parametrize(("shape", "count"), [((1, 1), 0), ((15, 99), 0), ((16, 21), 1), ((250, 300), 1920)])
def test_a_patch_starts_every_six_pixels_and_a_flat_one_is_zero(shape, count):
    descriptors, positions = dense_sift(np.full(shape, 128, np.uint8))
    assert (descriptors.shape, positions.shape) == ((count, 128), (count, 2))
    assert not descriptors.any()
