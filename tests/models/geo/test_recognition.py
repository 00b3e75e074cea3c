import numpy as np
import pytest

from app.geo.locating import ODDS
from models.geo.recognition import same_spot

STREET, ROOM = [0.7, 0.7], [0.2, 0.2]


@pytest.mark.parametrize(
    ("inliers", "cosine", "total", "believed"),
    [
        (15, 0.8, 3, True),
        (60, 0.3, 3, True),
        (0, 0.95, 8, True),
        (0, 0.85, 3.5, False),
        (13, 0.3, 2.3, False),
    ],
    ids=["another view", "a small crop", "a copy without keypoints", "a look-alike", "a shared watermark"],
)
def test_the_same_spot_needs_geometry_or_a_near_copy(inliers, cosine, total, believed):
    [chance] = same_spot(*np.array([[inliers], [cosine], [total]]))
    assert chance > 0.9 if believed else chance < 0.1


@pytest.mark.parametrize("features", ODDS)
def test_one_lucky_frame_places_no_video_and_a_few_dull_ones_lose_none(features):
    odds, _ = ODDS[features]
    # The papers' features go by the lead alone, so theirs must be clearer.
    street, room = ([0.7, 1.0], [0.2, 0.1]) if features == "sift" else (STREET, ROOM)
    assert odds.chance(np.array([street] + [room] * 11)) < 0.2
    assert odds.chance(np.array([street] * 8 + [room] * 4)) > 0.95
