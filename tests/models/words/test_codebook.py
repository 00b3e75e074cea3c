import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models import hamming
from models.words import codebook as codebooks
from models.words.binary_search import BinarySearch
from models.words.bulk_coding import BulkCoder
from models.words.codebook import LARGEST_FLAT, PROBED_CELLS, Codebook
from models.words.match_kernel import _ROTATION, code_words
from tests.photos import NAMES, detect, photo


@pytest.fixture(scope="module")
def descriptors():
    return np.concatenate(
        [detect(np.asarray(photo(name))).descriptors for name in NAMES if name != "chelsea"]
    )


@pytest.fixture(scope="module")
def points():
    return detect(np.asarray(photo("chelsea")))


@pytest.fixture(scope="module")
def two_levels(descriptors):
    return Codebook.kmeans(descriptors, LARGEST_FLAT + 100)


@pytest.fixture
def large(two_levels, monkeypatch):
    """It counts as too large to compare in floats."""
    monkeypatch.setattr(codebooks, "LARGEST_IN_FLOATS", LARGEST_FLAT)
    return two_levels


def squared_distances(a, b):
    return np.square(a).sum(axis=1)[:, None] - 2 * a @ b.T + np.square(b).sum(axis=1)


def in_probed_cells(distances, to_cells, cell_of):
    """The (N, K) distances, infinite for the words of other cells."""
    probed = np.argsort(to_cells, axis=1, kind="stable")[:, :PROBED_CELLS]
    return np.where((probed[:, :, None] == cell_of).any(axis=1), distances, np.inf)


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 5))
def test_a_flat_codebook_finds_the_nearest_words_and_repeats_one_if_it_has_too_few(seed, size, count):
    chance = np.random.default_rng(seed)
    sample, asked = np.split(chance.random((60, 16), np.float32), [50])
    codebook = Codebook.kmeans(sample, size)
    words, distances = codebook.nearest(asked, count)
    exact = squared_distances(asked, codebook.words)
    assert len(codebook) == size
    assert distances[:, :size] == pytest.approx(np.sort(exact)[:, :count], abs=1e-4)
    assert distances == pytest.approx(np.take_along_axis(exact, words, axis=1), abs=1e-4)


def test_two_levels_find_the_nearest_word_of_the_nearest_cells(two_levels, points):
    cell_of = squared_distances(two_levels.words, two_levels.cells).argmin(axis=1)
    to_cells = squared_distances(points.descriptors, two_levels.cells)
    expected = in_probed_cells(squared_distances(points.descriptors, two_levels.words), to_cells, cell_of)
    assert len(two_levels) == pytest.approx(LARGEST_FLAT + 100, rel=0.02)
    assert two_levels.nearest(points.descriptors)[1][:, 0] == pytest.approx(expected.min(axis=1), abs=1e-4)


@pytest.mark.parametrize("largest_for_faiss", [0, codebooks.LARGEST_FOR_FAISS])
def test_a_large_codebook_does_so_by_the_keypoints_own_codes(large, points, largest_for_faiss, monkeypatch):
    monkeypatch.setattr(codebooks, "LARGEST_FOR_FAISS", largest_for_faiss)
    binary = large.binary
    bits = hamming.distances(points.codes, binary.codes)
    expected = in_probed_cells(bits, hamming.distances(points.codes, binary.cells), binary.cell_of)
    words, distances = large.nearest(points.descriptors, 3)
    exact = squared_distances(points.descriptors, large.words)
    assert (np.take_along_axis(bits, binary.ids.argsort()[words], axis=1) == np.sort(expected)[:, :3]).all()
    assert distances == pytest.approx(np.take_along_axis(exact, words, axis=1), abs=1e-4)


def test_the_compiled_search_repeats_the_nearest_word_where_its_cells_hold_too_few(points):
    words = points.codes[:2]
    search = BinarySearch(words, words, np.arange(2), PROBED_CELLS)
    assert search(words, 3).tolist() == [[0, 1, 0], [1, 0, 1]]


@pytest.mark.parametrize("count", [0, 1, 2, 50, 450])
def test_the_compiled_loops_code_words_as_a_query_does(large, points, count):
    points = points[:count]
    quick, plain = BulkCoder(large)(points), code_words(points, large)
    assert quick.words.tolist() == plain.words.tolist()
    assert (quick.codes[:, 16:] == plain.codes[:, 16:]).all()
    for word, ours, theirs in zip(plain.words, quick.codes, plain.codes, strict=True):
        members = points.descriptors[large.nearest(points.descriptors)[0][:, 0] == word]
        beyond_rounding = abs((members - large.words[word]).sum(axis=0) @ _ROTATION) > 1e-4
        assert not np.unpackbits(ours ^ theirs)[:128][beyond_rounding].any()
