import numpy as np

from models.geo.recognition import same_area, same_spot

STREET, ROOM = [0.7, 0.7], [0.2, 0.2]


def test_the_same_spot_needs_geometry_or_a_near_copy():
    assert same_spot(30, 2) > 0.99
    assert same_spot(0, 8) > 0.99
    assert same_spot(0, 3.5) < 0.01


def test_one_lucky_frame_places_no_video_and_a_few_dull_ones_lose_none():
    assert same_area(np.array([STREET] + [ROOM] * 11)) < 0.2
    assert same_area(np.array([STREET] * 8 + [ROOM] * 4)) > 0.95
