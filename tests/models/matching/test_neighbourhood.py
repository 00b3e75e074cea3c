import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.arrays import unit
from models.matching.evidence import Weights
from models.matching.neighbourhood import Neighbourhood

seeds = st.integers(0, 10**6)


def cluster(chance, count):
    return unit(chance.normal(size=64) + 0.5 * chance.normal(size=(count, 64))).astype(np.float32)


@given(seeds)
def test_a_straggler_of_the_best_results_kind_overtakes_strangers_with_a_little_more_evidence(seed):
    chance = np.random.default_rng(seed)
    embeddings = np.vstack([cluster(chance, 6), cluster(chance, 6)])
    totals = np.array([1.5, 1.4, 1.3, 1.2, 1.1, 0.7, *np.linspace(1, 0.8, 6)])
    totals += Weights().of_neighbourhood(Neighbourhood.of(embeddings, totals))
    assert totals[:6].min() > totals[6:].max()


@given(seeds, st.integers(1, 130))
def test_the_order_in_which_candidates_come_changes_nothing(seed, count):
    chance = np.random.default_rng(seed)
    embeddings, totals, order = cluster(chance, count), 20 * chance.random(count), chance.permutation(count)
    found, shuffled = Neighbourhood.of(embeddings, totals), Neighbourhood.of(embeddings[order], totals[order])
    for name, values in vars(found).items():
        assert getattr(shuffled, name) == pytest.approx(values[order], abs=1e-5)
        assert values.max() <= 1 + 1e-5
