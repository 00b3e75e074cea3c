"""Collections may hold the keypoints of OpenCV's SIFT, so ours must be the same wherever both find one."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.features.keypoints import Keypoints, code, detect
from models.matching.verification import verify
from tests.photos import photo

WIDTH, HEIGHT, MOST = 288, 216, 450


def opencv_keypoints(pixels):
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    points, descriptors = cv2.SIFT.create(MOST, contrastThreshold=0.02).detectAndCompute(grey, None)
    table = np.array([(*it.pt, it.size, it.angle) for it in points], np.float32)
    # OpenCV doubles the picture first, which leaves its points a quarter of a pixel short of pixel edges.
    return Keypoints(
        (table[:, :2] + 0.25) / WIDTH, table[:, 2] / WIDTH, np.radians(table[:, 3]), code(descriptors)
    )


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_most_keypoints_are_opencvs_with_nearly_its_codes(name):
    pixels = np.asarray(photo(name).resize((WIDTH, HEIGHT)))
    ours, theirs = detect(pixels, WIDTH * HEIGHT, MOST), opencv_keypoints(pixels)
    pixels_apart = WIDTH * np.linalg.norm(theirs.positions[:, None] - ours.positions, axis=2)
    same_scale = np.abs(np.log(theirs.scales[:, None] / ours.scales)) < 0.2
    same_angle = np.cos(theirs.angles[:, None] - ours.angles) > 0.97
    from_theirs, from_ours = np.nonzero((pixels_apart < 1) & same_scale & same_angle)

    assert len(set(from_theirs)) > 0.6 * len(theirs)
    assert np.median(pixels_apart[from_theirs, from_ours]) < 0.15
    assert np.median(np.bitwise_count(theirs.codes[from_theirs] ^ ours.codes[from_ours]).sum(axis=1)) < 16
    assert verify(ours, theirs).transform == pytest.approx(np.eye(3), abs=0.01)


@pytest.mark.parametrize("sigma", [1.6, 2.5, 4, 7, 12])
def test_a_spot_is_found_at_its_place_and_size(sigma):
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    spot = 200 * np.exp(-((x - 140.3) ** 2 + (y - 99.6) ** 2) / (2 * sigma**2))
    found = detect(np.dstack([spot.round().astype(np.uint8)] * 3), WIDTH * HEIGHT, MOST)
    assert WIDTH * found.positions[0] == pytest.approx([140.3, 99.6], abs=0.05 * sigma)
    # A difference of Gaussians is named after the narrower of the two, and a keypoint's scale is a diameter.
    assert WIDTH * found.scales[0] == pytest.approx(2 * sigma / 2 ** (1 / 6), rel=0.05)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 480), st.integers(1, 480), st.sampled_from([1, 2, 256]), st.integers(1, 500))
def test_any_picture_has_sound_keypoints_up_to_the_limit(height, width, greys, most):
    noise = np.random.default_rng(0).integers(0, greys, (height, width, 3)) * (255 // max(greys - 1, 1))
    found = detect(noise.astype(np.uint8), WIDTH * HEIGHT, most)
    assert found.codes.shape == (len(found), 32) and len(found) <= most
    assert ((found.positions > 0) & (found.positions < 1)).all()
    assert (found.scales > 0).all() and np.isfinite(found.angles).all()
