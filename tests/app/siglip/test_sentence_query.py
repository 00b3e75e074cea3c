"""The scores of a search by description, with the real text model and the shipped weights."""

from functools import cache

import numpy as np
import pytest
from PIL import Image

from app.siglip.sentence_query import SentenceQuery
from models.matching.evidence import probability
from models.presets.preset import DEFAULT_PRESET
from models.siglip.exclusion import split_exclusions
from models.siglip.windows import STORED
from tests.photos import photo
from tests.text_model import text_model

pytestmark = pytest.mark.slow

NAMES = ["astronaut", "chelsea", "china", "coffee", "coins", "rocket"]
HUES = {"green": 85, "blue": 160}


def windows_of(picture):
    return text_model().tokens(np.asarray(picture.convert("RGB"))).pool(STORED)


@cache
def windows(name):
    """Of a photo, such as "coffee", or of one that is dyed, such as "blue coffee"."""
    *colour, name = name.split()
    picture = photo(name)
    if colour:
        _, saturation, value = picture.convert("HSV").split()
        picture = Image.merge("HSV", [Image.new("L", value.size, HUES[colour[0]]), saturation, value])
    return windows_of(picture)


def scores(sentence, pictures, like=(), unlike=()):
    examples = ([windows(it)[None] for it in names] for names in (like, unlike))
    query = SentenceQuery.of(text_model().sentence, *split_exclusions(sentence), *examples)
    return probability(query.log_odds(DEFAULT_PRESET.tuning["sentences"], np.array(pictures)))


def scores_by_name(sentence, names=NAMES, **examples):
    return dict(zip(names, scores(sentence, [windows(it) for it in names], **examples), strict=True))


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("a tabby cat", "chelsea"),
        ("eine Tasse Kaffee", "coffee"),
        ("un cohete en la plataforma de lanzamiento", "rocket"),
        ("старинные монеты", "coins"),
        ("コーヒーカップとスプーン", "coffee"),
    ],
)
def test_a_sentence_in_any_language_scores_its_picture_and_no_other(sentence, name):
    found = scores_by_name(sentence)
    assert found.pop(name) > 0.5
    assert max(found.values()) < 0.2


@pytest.mark.parametrize("sentence", ["a dog on a beach", "giraffe", "ein rotes Fahrrad", "雪山"])
def test_a_sentence_about_something_absent_gives_only_weak_scores(sentence):
    blanks = [windows_of(Image.new("L", (64, 64), shade)) for shade in (0, 255)]
    assert scores(sentence, [*map(windows, NAMES), *blanks]).max() < 0.2


@pytest.mark.parametrize("colour", HUES)
@pytest.mark.parametrize("name", ["coffee", "flower"])
def test_a_steered_result_must_fit_both_the_picture_and_the_sentence(name, colour):
    names = [f"{hue} {it}" for hue in HUES for it in ("coffee", "flower")]
    found = scores_by_name(f"in {colour}", [*names, name], like=[name])
    assert found.pop(f"{colour} {name}") > 0.5 > max(found.values())


def test_a_picture_steered_to_something_absent_finds_nothing():
    assert max(scores_by_name("a giraffe", like=["chelsea"]).values()) < 0.2


@pytest.mark.parametrize("sentence", ["a cup of coffee -blue", "a cup of coffee that is not blue"])
def test_what_is_excluded_comes_after_the_rest_of_its_kind(sentence):
    found = scores_by_name(sentence, ["coffee", "blue coffee"])
    assert found["coffee"] > 0.5 > 0.2 > found["blue coffee"]


def test_a_sentence_that_only_excludes_gives_everything_else():
    found = scores_by_name("without a cat")
    assert found.pop("chelsea") < 0.2 and min(found.values()) > 0.5


def test_an_unwanted_example_lowers_what_is_like_it():
    names = ["green coffee", "blue coffee"]
    before, after = (scores_by_name("a cup", names, unlike=it) for it in ([], ["blue coffee"]))
    assert after["blue coffee"] / before["blue coffee"] < after["green coffee"] / before["green coffee"] <= 1
