import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.indexes.vector_index import EXACT_UP_TO, VectorIndex
from models.arrays import unit


def clustered(chance, count, size=64):
    """Unit vectors that, like embeddings, lie in clusters and off centre."""
    centres = 1 + chance.standard_normal((40, size))
    return unit(centres[chance.integers(40, size=count)] + chance.standard_normal((count, size))).astype("f")


@pytest.fixture(scope="module")
def many():
    vectors = clustered(np.random.default_rng(0), 5 * EXACT_UP_TO + 50)
    return vectors[:50], vectors[50:], VectorIndex.build([vectors[50:]])


@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(1, 80), st.floats(0, 1))
def test_few_vectors_are_searched_exactly_among_the_allowed(seed, size, count, share):
    chance = np.random.default_rng(seed)
    vectors, allowed = clustered(chance, size), chance.random(size) < share
    rows, cosines = VectorIndex.build(np.array_split(vectors, 3)).search(vectors[0], allowed, count)
    assert allowed[rows].all()
    assert cosines == pytest.approx(np.sort(vectors[allowed] @ vectors[0])[::-1][:count], abs=1e-3)
    assert cosines == pytest.approx(vectors[rows] @ vectors[0], abs=1e-3)


@pytest.mark.parametrize("share", [1, 0.4, 0.01])
def test_many_vectors_give_nearly_the_exhaustive_answer_under_any_filter(many, share):
    queries, vectors, index = many
    allowed, shared = np.random.default_rng(1).random(len(vectors)) < share, 0
    for query in queries:
        rows, _ = index.search(query, allowed, 10)
        assert allowed[rows].sum() == 10
        shared += np.isin(rows, np.argsort(-np.where(allowed, vectors @ query, -2))[:10]).sum()
    assert shared >= 0.98 * 10 * len(queries)


def test_an_index_answers_alike_once_saved_and_mapped(many, tmp_path):
    queries, vectors, index = many
    index.save(tmp_path)
    question = queries[0], np.ones(len(vectors), bool), 20
    assert np.array_equal(VectorIndex.load(tmp_path).search(*question), index.search(*question))


def test_the_compiled_scan_gives_the_same_answer(many):
    queries, vectors, index = many
    for query in queries:
        question = query, np.arange(len(vectors)) % 3 > 0, 200
        assert np.array_equal(index.search(*question, compiled=True), index.search(*question))


def test_no_vectors_make_no_index():
    assert VectorIndex.build([]) is None
