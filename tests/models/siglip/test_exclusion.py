import pytest

from models.siglip.exclusion import MOST_EXCLUSIONS, split_exclusions


@pytest.mark.parametrize(
    ("sentence", "wanted", "unwanted"),
    [
        ("bird -flamingo", "bird", ["flamingo"]),
        ('-dog beach -"sun shade"', "beach", ["dog", "sun shade"]),
        ("Strand -Möwe", "Strand", ["Möwe"]),
        ("an aircraft that is not a helicopter", "an aircraft", ["a helicopter"]),
        ("A bird, but NOT a flamingo.", "A bird", ["a flamingo"]),
        ("a dog without a collar on a beach", "a dog on a beach", ["a collar"]),
        ("a dog not in the snow", "a dog", ["in the snow"]),
        ("a street with no cars or people", "a street", ["cars", "people"]),
        ("a cake, not round and not white", "a cake", ["round", "white"]),
        ("without people", "", ["people"]),
    ],
)
def test_what_a_sentence_excludes_is_taken_out_of_it(sentence, wanted, unwanted):
    assert split_exclusions(sentence) == (wanted, unwanted)


@pytest.mark.parametrize(
    "sentence",
    [
        "a forget-me-not in a pot",
        "a T-shirt - red",
        "-5 degrees",
        'a "do not enter" sign',
        "a knot",
        "why not",
    ],
)
def test_other_hyphens_and_quoted_words_exclude_nothing(sentence):
    assert split_exclusions(sentence) == (sentence, [])


def test_exclusions_are_limited():
    assert split_exclusions("cat" + " -dog" * 100) == ("cat", ["dog"] * MOST_EXCLUSIONS)
