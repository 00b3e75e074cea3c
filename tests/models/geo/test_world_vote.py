from dataclasses import astuple, replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.geo.gazetteer import chief_towns
from models.geo.location_vote import decimals_for
from models.geo.world_vote import World
from models.sphere import kilometres, to_location, to_vectors
from tests.text_model import everyday, text_model, vector_of

pytestmark = pytest.mark.slow

TOWNS = chief_towns()
BEIJING, CANAVERAL, OSLO, LIMA = to_vectors(
    np.array([[40, 116.27], [28.56, -80.58], [59.9, 10.7], [-12, -77]])
)


@pytest.fixture(scope="module")
def world():
    """With the sights and a few towns: the whole gazetteer takes most of a minute to encode."""
    towns = [town for town in TOWNS if town[0] in ("Beijing", "Oslo", "Lima", "Paris", "Tokyo", "Houston")]
    return World.of(towns, everyday(), text_model().remembered)


@pytest.fixture(scope="module")
def blind(world):
    """A model that sees nothing of any place, so that the prior decides."""
    return replace(world, vectors=np.zeros_like(world.vectors))


@pytest.mark.parametrize(("name", "truth"), [("china", BEIJING), ("rocket", CANAVERAL)])
def test_a_famous_place_is_found_with_no_collection(name, truth, world):
    estimate, *alternatives = world.locate(vector_of(name))
    assert kilometres(estimate.place, truth) <= estimate.radius_km <= 750
    assert estimate.confidence > 0.5
    assert sum(it.confidence for it in (estimate, *alternatives)) <= 1


@given(st.integers(0, 10**6), st.floats(0.001, 0.05))
def test_no_two_circles_overlap(world, seed, spread):
    picture = vector_of("china")
    cosines = np.random.default_rng(seed).normal(0.1, spread, len(world.vectors))
    guesses = replace(world, vectors=np.outer(cosines, picture).astype(np.float32)).locate(picture, count=8)
    assert len(guesses) > 1
    for a, b in combinations(guesses, 2):
        rounded = [np.round(astuple(to_location(it.place)), decimals_for(it.radius_km)) for it in (a, b)]
        assert kilometres(*to_vectors(np.array(rounded))) > a.radius_km + b.radius_km


@pytest.mark.parametrize("name", ["page", "coffee", "coins"])
def test_a_page_a_drink_or_an_object_has_no_place(name, world):
    assert world.locate(vector_of(name), world.support(OSLO[None])) == []


def test_a_picture_that_could_be_anywhere_gets_a_wide_radius(world):
    assert world.locate(vector_of("chelsea"))[0].radius_km >= 1500


def test_photos_from_home_do_not_draw_a_holiday_there(world):
    home = world.support(np.tile(OSLO, (5000, 1)))
    assert kilometres(world.locate(vector_of("china"), home, home)[0].place, BEIJING) < 100


@pytest.mark.parametrize("voter", ["collection", "look_alikes"])
def test_the_collection_and_the_look_alikes_add_their_votes(voter, blind):
    def chance_of_lima(**support):
        guesses = blind.locate(vector_of("china"), count=20, **support)
        return sum(it.confidence for it in guesses if kilometres(it.place, LIMA) <= it.radius_km)

    assert chance_of_lima(**{voter: blind.support(LIMA[None])}) > chance_of_lima()


@given(st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), max_size=20))
def test_any_spots_give_shares_that_sum_to_under_one(world, degrees):
    support = world.support(to_vectors(np.reshape(degrees, (-1, 2))))
    assert support.min() >= 0
    assert support.sum() < 1
    assert support.any() == bool(degrees)


def test_a_famous_place_speaks_for_its_own_town_and_against_another(world):
    own, other = (world.town_measures(vector_of("china"), it)["evidence"] for it in (BEIJING, OSLO))
    assert own > 1 and other < -1
