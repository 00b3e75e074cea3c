import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.filters.keywords import parse_terms
from indexer.filters.picture_words import FRAMES_SQL, searchable

LINES = [
    "Café ZÜRICH department",
    "NoTD01167104",
    "SANYUSTATIONERYSHOP",
    "Galvamised hinges",
    "TOO24567",
    "東京タワー",
]


def is_found(typed, lines):
    """By the index, which must agree with the plain test."""
    [term], _ = parse_terms(typed)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(
            "CREATE VIRTUAL TABLE word_index USING fts5 (text, tokenize = 'trigram case_sensitive 1')"
        )
        database.execute("INSERT INTO word_index VALUES (?)", [searchable(lines)])
        found = bool(database.execute(FRAMES_SQL, term.parameters()).fetchall())
    assert found == term.is_in(searchable(lines))
    return found


@pytest.mark.parametrize(
    "typed",
    [
        "cafe",
        "Zurich",
        '"café zürich"',
        "dep*",
        "td01167104",
        "01167104",
        "stationery",
        "galvanised",
        "T0024567",
        "0001167104",
        "東京",
    ],
)
def test_a_word_is_found_as_people_type_it(typed):
    assert is_found(typed, LINES)


@pytest.mark.parametrize(
    "typed", ["art", "part", "TD01167105", "hinged", "galvonized", '"zürich café"', "京都"]
)
def test_a_short_part_another_number_or_two_wrong_letters_are_not(typed):
    assert not is_found(typed, LINES)


@given(st.lists(st.text("abIlo01é東ß.-[?' ", min_size=1, max_size=14), min_size=1, max_size=3))
def test_every_word_finds_its_own_text(lines):
    for piece in " ".join(lines).split():
        if parse_terms(piece)[0]:
            assert is_found(piece, lines)
