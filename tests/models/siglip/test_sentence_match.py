import numpy as np
import pytest
from PIL import Image

from models.siglip.sentence_match import distinctive, everyday_mean, sentence_scores, steer, steered_scores
from tests.photos import photo
from tests.text_model import everyday, text_model, vector_of

pytestmark = pytest.mark.slow

NAMES = ["astronaut", "chelsea", "china", "coffee", "coins", "rocket"]


def scores_for(sentence):
    vector = distinctive(text_model().sentence(sentence))
    return sentence_scores(np.array([vector_of(name) for name in NAMES]) @ vector)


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
    scores = dict(zip(NAMES, scores_for(sentence), strict=True))
    assert scores.pop(name) > 0.5
    assert max(scores.values()) < 0.2


@pytest.mark.parametrize("sentence", ["a dog on a beach", "giraffe", "ein rotes Fahrrad", "雪山"])
def test_a_sentence_about_something_absent_gives_only_weak_scores(sentence):
    assert scores_for(sentence).max() < 0.2


def test_a_sentence_steers_a_picture_to_the_same_thing_in_another_colour():
    def dyed(name, hue):
        _, saturation, value = photo(name).convert("HSV").split()
        picture = Image.merge("HSV", [Image.new("L", value.size, hue), saturation, value])
        return text_model().picture(np.asarray(picture.convert("RGB")))

    choices = [(name, colour) for name in ("coffee", "flower") for colour in ("green", "blue")]
    vectors = np.array([dyed(name, {"green": 85, "blue": 160}[colour]) for name, colour in choices])
    for name, colour in choices:
        query = steer(vector_of(name), text_model().sentence(f"in {colour}"))
        scores = steered_scores(vectors @ query)
        assert choices[scores.argmax()] == (name, colour)
        assert scores.max() > 0.5 > steered_scores(vector_of("rocket") @ query)


def test_the_shipped_mean_is_that_of_the_everyday_list():
    assert np.linalg.norm(everyday_mean() - everyday().vectors.mean(axis=0)) < 0.02
