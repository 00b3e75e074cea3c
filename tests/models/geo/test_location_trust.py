from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from models.geo.location_trust import ACROSS_TOWN_KM, AIM, WIDEST_KM, Calibration, Clues, Trial
from models.geo.location_vote import Vote, vote_for_region, vote_for_spot
from models.sphere import kilometres, to_vectors

KM_A_DEGREE = 111.195
UNTRIED = Calibration.of([])
VERIFIED, LOOK_ALIKE, STRANGER = Clues(4, 0.99, 0.5, 0.5), Clues(2, 0, 0.99, 0.99), Clues(1, 0, 0.01, 0.5)


def east(km):
    """So far along the equator."""
    return to_vectors(np.stack([np.zeros_like(km, float), np.divide(km, KM_A_DEGREE)], axis=-1))


def vote_of(kms, weights=None, count=vote_for_spot):
    places, weights = east(kms), np.ones(len(kms)) if weights is None else np.array(weights)
    return Vote(places, weights, count(places, weights, 8))


def tried(truths_km, estimates_km, clues):
    return [Trial(*east(pair), clues) for pair in zip(truths_km, estimates_km, strict=True)]


def test_the_radius_holds_new_truths_as_often_as_it_claims():
    chance = np.random.default_rng(0)
    strengths = chance.uniform(1, 4, 1240)
    errors = 10 ** (2.5 - strengths + chance.normal(0, 0.7, 1240))  # strong evidence errs by metres
    trials = [Trial(*east([0, km]), Clues(it, 1, 0, 0)) for it, km in zip(strengths, errors, strict=True)]
    calibration = Calibration.of(trials[:240])
    circles = [calibration.circles(vote_of([0]), it.clues)[0] for it in trials[240:]]
    radii, claimed = np.array([it.radius_km for it in circles]), np.mean([it.confidence for it in circles])
    assert claimed == pytest.approx(AIM, abs=0.04)
    assert (errors[240:] <= radii).mean() == pytest.approx(claimed, abs=0.05)
    assert radii[strengths[240:] > 3.5].max() < radii[strengths[240:] < 1.5].min() / 10


def test_without_trials_only_the_same_spot_gets_a_place():
    [circle] = UNTRIED.circles(vote_of([0]), VERIFIED)
    assert (circle.radius_km, circle.confidence) == (1, pytest.approx(0.9, abs=0.03))
    assert UNTRIED.circles(vote_of([0]), LOOK_ALIKE) == []


def test_trials_that_never_missed_do_not_vouch_for_a_stranger():
    streets = np.linspace(0, 5, 200)
    calibration = Calibration.of(tried(streets, streets + 0.05, LOOK_ALIKE))
    assert calibration.circles(vote_of([2]), LOOK_ALIKE, same_town=1)[0].confidence > 0.9
    assert calibration.circles(vote_of([2]), STRANGER) == []


def test_looks_alone_are_unsure_until_other_towns_are_ruled_out_and_a_verified_spot_needs_no_such_help():
    streets = np.linspace(0, 5, 200)
    calibration = Calibration.of(tried(streets, streets + 0.05, LOOK_ALIKE))
    assert 0.2 < calibration.circles(vote_of([2]), LOOK_ALIKE)[0].confidence < 0.5
    assert calibration.circles(vote_of([2]), LOOK_ALIKE, same_town=0.05) == []
    assert calibration.circles(vote_of([2]), VERIFIED, same_town=0.05)[0].confidence > 0.8


def test_a_street_that_the_collection_may_lack_gets_the_whole_town_or_less_confidence():
    streets = np.linspace(0, 5, 200)
    calibration = Calibration.of(tried(streets, streets + 0.05, LOOK_ALIKE))
    [sure], [likely], [doubtful] = (
        calibration.circles(vote_of([2]), replace(LOOK_ALIKE, same_street=it), same_town=1)
        for it in (1, 0.9, 0.6)
    )
    assert sure.radius_km == likely.radius_km < 0.1
    assert likely.confidence == pytest.approx(0.9 * sure.confidence, abs=0.002)
    assert (doubtful.radius_km, doubtful.confidence) == (ACROSS_TOWN_KM, sure.confidence)


@pytest.mark.parametrize(
    ("truths", "estimates"),
    [
        (np.zeros(200), np.zeros(200)),
        (np.linspace(0, 5, 200), np.random.default_rng(0).uniform(0, 5, 200)),
        (np.array([0, 2, 4]), np.array([0, 2, 4])),
    ],
    ids=["all at home", "no better than luck", "too few to tell"],
)
def test_look_alikes_are_not_believed_unless_they_told_a_towns_parts_apart(truths, estimates):
    assert Calibration.of(tried(truths, estimates, LOOK_ALIKE)).circles(vote_of([0]), LOOK_ALIKE) == []


def test_a_survey_of_one_town_does_not_vouch_for_a_holiday_elsewhere():
    streets, beach = np.linspace(0, 5, 220), np.full(20, 3000)
    calibration = Calibration.of(tried(streets, streets, LOOK_ALIKE) + tried(beach, beach, LOOK_ALIKE))
    assert calibration.circles(vote_of([2]), LOOK_ALIKE)
    assert calibration.circles(vote_of([3000]), LOOK_ALIKE) == []


@pytest.mark.parametrize("apart_km", [5, 500])
def test_a_thing_seen_in_two_places_is_as_likely_in_either(apart_km):
    circles = UNTRIED.circles(vote_of([0, apart_km]), VERIFIED)
    assert [it.confidence for it in circles] == pytest.approx([0.47, 0.47], abs=0.04)


def test_matches_that_were_wrong_by_a_continent_give_no_circle_that_wide():
    calibration = Calibration.of(tried(np.zeros(100), np.linspace(2000, 15000, 100), VERIFIED))
    assert calibration.circles(vote_of([0]), VERIFIED) == []


kms = st.floats(0, 0.2) | st.floats(0, 5) | st.floats(0, 300) | st.floats(0, 40_000)
clues = st.builds(Clues, st.floats(0, 12), st.floats(0, 1) | st.just(0.99), st.floats(0, 1), st.floats(0, 1))


@settings(max_examples=300)
@given(
    st.lists(st.tuples(kms, st.floats(0.01, 1)), min_size=1, max_size=12),
    st.sampled_from([vote_for_spot, vote_for_region]),
    st.lists(st.tuples(kms, clues), max_size=8),
    clues,
    st.floats(0, 1),
)
@example([(0, 1), (1.5, 1), (3, 1), (500, 1), (900, 1)], vote_for_spot, [], VERIFIED, 1)
def test_circles_are_disjoint_in_order_and_sum_to_at_most_one(votes, count, trials, asked, same_town):
    calibration = Calibration.of([Trial(*east([0, km]), found) for km, found in trials])
    circles = calibration.circles(vote_of(*map(list, zip(*votes, strict=True)), count), asked, same_town)
    confidences = [it.confidence for it in circles]
    assert sum(confidences) <= 1
    assert confidences == sorted(confidences, reverse=True)
    assert all(it.confidence > 0 and 0 < it.radius_km <= WIDEST_KM for it in circles)
    assert all(kilometres(a.place, b.place) > a.radius_km + b.radius_km for a, b in combinations(circles, 2))
