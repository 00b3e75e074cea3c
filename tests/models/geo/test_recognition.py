import numpy as np
import pytest

from models.geo.recognition import over_frames, same_spot
from models.presets.preset import DEFAULT_PRESET

STREET, ROOM = {"nearness": 0.75, "lead": 1.0}, {"nearness": 0.2, "lead": 0.2}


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


def test_one_lucky_frame_places_no_video_and_a_few_dull_ones_lose_none():
    area = DEFAULT_PRESET.tuning["places"]["area"]
    assert over_frames(area, [STREET] + [ROOM] * 11) < 0.2
    assert over_frames(area, [STREET] * 8 + [ROOM] * 4) > 0.95
