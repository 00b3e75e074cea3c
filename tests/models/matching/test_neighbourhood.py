import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.arrays import unit
from models.matching.neighbourhood import SURE, Neighbourhood


def lifted(vectors, log_odds, lift=0.9):
    return Neighbourhood.of(vectors, log_odds, lift).lifted(vectors, log_odds)


@given(st.integers(0, 10**6), st.integers(1, 90), st.floats(0, 0.9))
def test_a_result_only_rises_and_never_past_the_best_or_to_certainty(seed, count, lift):
    random = np.random.default_rng(seed)
    vectors, log_odds = unit(random.normal(0.5, 1, (count, 8))), random.normal(0, 4, count)
    after = lifted(vectors, log_odds, lift)
    assert (after >= log_odds).all() and (after <= np.maximum(log_odds, SURE)).all()
    assert (after.argmax(), after.max()) == (log_odds.argmax(), log_odds.max())


def test_a_look_alike_of_the_best_result_overtakes_an_unrelated_one():
    vectors = unit(np.array([[1, 0, 0], [0, 0, 1], [1, 0.5, 0]]))
    assert lifted(vectors, np.array([2, -1, -2.0])).argsort()[::-1].tolist() == [0, 2, 1]


def test_a_copy_of_a_result_is_no_evidence_for_it():
    vectors, log_odds = np.array([[0, 1.0], [1, 0], [1, 0]]), np.array([2, 0, -2.0])
    assert lifted(vectors, log_odds).tolist() == log_odds.tolist()


def test_what_all_the_candidates_have_in_common_links_none_of_them():
    vectors, log_odds = unit(np.eye(200) + 0.1), np.array([2.0] + [-2.0] * 199)
    assert vectors[0] @ vectors[1] > 0.6
    assert lifted(vectors, log_odds)[1:].max() < -1.9
