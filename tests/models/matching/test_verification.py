import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.matching.evidence import VERIFIED_FROM
from models.matching.verification import project, verify, verify_mirrored
from models.presets.preset import DEFAULT_PRESET
from tests.photos import NAMES, detect, photo

ASTRONAUT = np.asarray(photo("astronaut"))
POINTS = detect(ASTRONAUT)
SQUARE = np.ones(2)


@pytest.mark.parametrize("shape", [(1, 1), (300, 400), (1, 480)])
def test_a_blank_picture_has_no_keypoints_and_verifies_nothing(shape):
    blank = detect(np.full((*shape, 3), 128, np.uint8))
    assert (len(blank), verify(blank, POINTS), verify(POINTS, blank)) == (0, None, None)


def test_a_busy_picture_keeps_its_strongest_points():
    assert len(POINTS) == DEFAULT_PRESET.most_keypoints
    assert POINTS.positions.min() >= 0 and POINTS.positions.max() <= 1
    assert np.linalg.norm(POINTS.descriptors, axis=1) == pytest.approx(1, abs=1e-5)


@settings(max_examples=15)
@given(st.floats(-180, 180), st.floats(0.6, 2), st.floats(-0.2, 0.2))
def test_the_transform_that_made_a_view_is_found(degrees, zoom, shear):
    made = np.vstack([cv2.getRotationMatrix2D((256, 256), degrees, zoom), [0, 0, 1]])
    made = made @ [[1, shear, -256 * shear], [0, 1, 0], [0, 0, 1]]
    found = verify(POINTS, detect(cv2.warpAffine(ASTRONAUT, made[:2], (512, 512))))
    middle = np.array([[0.4, 0.4], [0.6, 0.4], [0.5, 0.6]])
    assert found.inliers >= 2 * VERIFIED_FROM
    assert project(found.transform, middle) == pytest.approx(project(made, middle * 512) / 512, abs=0.015)


def test_a_mirror_image_verifies_only_as_one():
    mirrored = detect(np.ascontiguousarray(ASTRONAUT[:, ::-1]))
    plain, found = verify(POINTS, mirrored), verify_mirrored(POINTS, mirrored)
    assert (plain.inliers if plain else 0) < found.inliers / 10
    assert project(found.transform, np.array([[0.2, 0.3]])) == pytest.approx(np.array([[0.8, 0.3]]), abs=0.01)


def test_the_outline_of_a_crop_is_where_it_was_cut():
    own, in_original = verify(detect(ASTRONAUT[64:320, 128:384]), POINTS).outline(SQUARE, SQUARE)
    assert in_original * 512 == pytest.approx(np.array([[128, 64], [384, 64], [384, 320], [128, 320]]), abs=4)
    assert own == pytest.approx(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), abs=0.02)


def test_different_photos_do_not_verify_though_some_are_all_repeated_texture():
    points = [detect(np.asarray(photo(name))) for name in NAMES]
    found = [verify(a, b) for a in points for b in points if a is not b]
    assert max(it.inliers if it else 0 for it in found) < VERIFIED_FROM
