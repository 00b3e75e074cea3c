from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.geo.timeline import Geotag, GeotagLog, Stamp
from models.sphere import to_vectors

PARIS, TOKYO = (48.86, 2.29), (35.68, 139.69)


def timeline(*shots):
    stamped = ((Stamp.of(f"2024-05-01T{clock}", camera), place) for clock, camera, place in shots)
    return GeotagLog(
        [Geotag(n, stamp, to_vectors(np.array(at))) for n, (stamp, at) in enumerate(stamped) if stamp]
    )


def ask(line, clock, camera="A"):
    stamp = Stamp.of(f"2024-05-01T{clock}", camera)
    return stamp and line.witness(stamp)


@pytest.mark.parametrize(
    ("geotagged", "asked", "minutes"),
    [
        ("10:00:01", "10:05:01", -5),
        ("10:00:01", "10:35:01", None),
        ("10:00:01+02:00", "08:03:01+00:00", -3),
        ("10:00:01+02:00", "10:03:01+09:00", None),
        ("10:00:01+02:00", "09:58:01", 2),
        ("10:00:01+00:00", "10:03:01", None),
        ("00:00:00", "00:03:01", None),
        ("00:03:01", "00:00:00", None),
        ("12:00:00", "12:00:00", None),
    ],
)
def test_clocks_are_compared_only_where_that_means_something(geotagged, asked, minutes):
    found = ask(timeline((geotagged, "A", PARIS)), asked)
    assert (found and found.minutes) == minutes


def test_the_same_camera_is_heard_first_and_two_people_out_at_once_leave_doubt():
    line = timeline(("10:00:01", "A", PARIS), ("10:09:01", "B", TOKYO))
    assert ask(line, "10:08:01").geotag.image_id == 0
    assert line.confidence(ask(line, "10:08:01")) > 0.8
    assert line.confidence(ask(line, "10:08:01", "C")) < 0.5


def test_cameras_that_the_geotags_show_to_travel_together_are_trusted():
    def confidence(other_place):
        shots = [(f"{hour}:10:01", "A", PARIS) for hour in range(10, 22)]
        line = timeline(
            ("08:00:01", "A", PARIS), *shots, *((f"{it[0][:2]}:12:01", "B", other_place) for it in shots)
        )
        return line.confidence(ask(line, "08:02:01", "C"))

    assert confidence(TOKYO) < 0.3 < 0.8 < confidence(PARIS)


def test_a_stopped_clock_says_nothing():
    assert ask(timeline(*[("10:00:01", "A", PARIS)] * 40), "10:00:01") is None


@given(st.floats(0, 4), st.integers(1, 1199))
def test_the_radius_holds_a_steady_journey(km_a_minute, seconds):
    line = timeline(("10:00:01", "A", (0, 10)), ("10:20:01", "A", (20 * km_a_minute / 111.2, 10)))
    found = ask(line, f"{datetime(2024, 5, 1, 10, 0, 1) + timedelta(seconds=seconds):%T}")
    assert found.radius_km >= km_a_minute * min(seconds, 1200 - seconds) / 60
