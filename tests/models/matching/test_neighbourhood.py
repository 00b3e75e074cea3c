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


def test_copies_of_a_result_change_nothing_for_it():
    vectors, log_odds = unit(np.array([[1, 0.0], [1, 0.5]])), np.array([2, -2.0])
    with_copies = lifted(vectors[[0, 1, 1, 1]], log_odds[[0, 1, 1, 1]])
    assert np.allclose(with_copies[1:], lifted(vectors, log_odds)[1])
