import random

import pytest

from app.geo.towns import towns_around
from indexer.filters.bounds import Bounds
from models.geo.towns import all_towns


def found(typed):
    return [town.name for town in towns_around(Bounds(-180, -90, 180, 90), typed, 3)]


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("Porto", "Porto, Portugal"),
        ("Bath", "Bath, United Kingdom"),
        ("Porto Al", "Porto Alegre, Brazil"),
        ("Portland", "Portland, Oregon, United States"),
        ("Portland, Maine", "Portland, Maine, United States"),
        ("portland me usa", "Portland, Maine, United States"),
        ("Jackson, MI", "Jackson, Michigan, United States"),
        ("London, UK", "London, United Kingdom"),
        ("London, Ont", "London, Canada"),
        ("Lisboa", "Lisbon, Portugal"),
        ("München", "Munich, Germany"),
        ("東京", "Tokyo, Japan"),
        ("St Petersburg", "Saint Petersburg, Russia"),
    ],
)
def test_a_typed_name_finds_the_town_that_is_meant(typed, first):
    assert found(typed)[0] == first


@pytest.mark.parametrize("typed", ["Porto, Japan", "Xyzzy", "london " * 500])
def test_a_town_that_is_not_known_finds_nothing(typed):
    assert found(typed) == []


def test_the_name_that_is_shown_finds_its_own_town():
    names = random.Random(0).sample(all_towns().names, 200)
    assert [found(name)[0] for name in names] == names
