import numpy as np
import pytest

from models.classification.zero_shot import class_sentences
from tests.text_model import everyday, text_model, vector_of

pytestmark = pytest.mark.slow


def chances(picture, *candidates):
    return everyday().probabilities(vector_of(picture), text_model().sentences(class_sentences(candidates)))


@pytest.mark.parametrize(
    "candidates", [["cat"], ["cat", "dog", "rabbit"], ["Katze", "Hund"], ["tabby_cat", "lion"]]
)
def test_the_right_candidate_is_named_with_confidence(candidates):
    assert chances("chelsea", *candidates)[0] > 0.7


@pytest.mark.parametrize("picture", ["chelsea", "coffee", "page"])
@pytest.mark.parametrize("candidates", [["bicycle"], ["horse", "pizza", "bridge", "violin"]])
def test_wrong_candidates_leave_none_of_these(picture, candidates):
    assert chances(picture, *candidates).sum() < 0.1


@pytest.mark.parametrize(
    ("picture", "name"), [("chelsea", "cat"), ("coffee", "coffee"), ("coins", "coins"), ("rocket", "rocket")]
)
def test_without_candidates_the_everyday_list_answers(picture, name):
    probabilities = everyday().probabilities(vector_of(picture))
    assert everyday().names[probabilities.argmax()] == name
    assert 0.5 < probabilities.sum() < 1


def test_noise_gets_no_confident_name():
    noise = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8)
    probabilities = everyday().probabilities(text_model().picture(noise))
    likely = {everyday().names[it] for it in np.flatnonzero(probabilities > 0.3)}
    assert likely <= {"texture", "pattern", "blank image"}
