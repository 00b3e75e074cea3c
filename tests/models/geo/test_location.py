import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.geo.location_vote import vote_for_region, vote_for_spot
from models.sphere import kilometres, to_location, to_vectors

LONDON, PARIS, SYDNEY, LIMA = (51.5074, -0.1278), (48.8566, 2.3522), (-33.87, 151.21), (-12.05, -77.04)
anywhere = st.tuples(st.floats(-90, 90), st.floats(-180, 180))


def places(*degrees):
    return to_vectors(np.array(degrees, float))


def test_london_is_344_km_from_paris():
    assert kilometres(*places(LONDON, PARIS)) == pytest.approx(344, abs=1)


@given(anywhere)
def test_a_place_survives_the_trip_through_a_vector(degrees):
    (vector,) = places(degrees)
    back = to_location(vector)
    assert kilometres(vector, places((back.lat, back.lon))[0]) < 1e-6


@pytest.mark.parametrize("vote", [vote_for_spot, vote_for_region])
@pytest.mark.parametrize(
    ("neighbours", "truth"),
    [
        ([(-16.8, 179.99995), (-16.8, -179.99995), (-16.80005, 180)], (-16.8, 180)),
        ([(89.99995, 0), (89.99995, 120), (89.99995, -120)], (90, 0)),
    ],
)
def test_votes_gather_across_the_date_line_and_at_a_pole(vote, neighbours, truth):
    best, *others = vote(places(*neighbours, LONDON, LIMA), np.array([1, 1, 1, 1.5, 0.5]), 4)
    assert kilometres(best.place, places(truth)[0]) < 0.02
    assert best.voters.tolist() == [True, True, True, False, False]
    assert [kilometres(it.place, at) < 1 for it, at in zip(others, places(LONDON, LIMA), strict=True)] == [
        True,
        True,
    ]


@given(st.lists(anywhere, min_size=1, max_size=12), st.sampled_from([vote_for_spot, vote_for_region]))
def test_an_estimate_lies_among_its_voters_and_nobody_votes_twice(degrees, vote):
    voters = places(*degrees)
    modes = vote(voters, np.linspace(1, 0.1, len(voters)), 4)
    assert np.sum([mode.voters for mode in modes], axis=0).max() == 1
    assert all(kilometres(voters[mode.voters], mode.place).min() <= mode.reach_km for mode in modes)


def test_one_outing_does_not_outvote_a_region():
    europe = [LONDON, PARIS, (50.85, 4.35), (52.37, 4.9)]
    votes = places(*[SYDNEY] * 6, *europe, LIMA, (35.7, 139.7), (40.7, -74))
    assert kilometres(vote_for_region(votes, np.ones(len(votes)), 1)[0].place, places(PARIS)[0]) < 400
