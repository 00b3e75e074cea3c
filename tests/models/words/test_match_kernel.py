import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models import hamming
from models.words.codebook import Codebook
from models.words.match_kernel import _ROTATION, COMMON_FROM, code_words, similarity, tally, word_weights
from models.words.wsa import arrangement
from tests.photos import detect, photo

seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from([32, 48, 64]))
def test_hamming_distances_count_differing_bits(seed, size):
    a, b = np.split(np.random.default_rng(seed).integers(0, 256, (12, size), np.uint8), [5])
    assert (hamming.distances(a, b) == np.unpackbits(a[:, None] ^ b, axis=2).sum(axis=2)).all()


def test_the_rotation_keeps_angles():
    assert (128 * np.eye(128) == _ROTATION @ _ROTATION.T).all()


@pytest.mark.parametrize("words_each", [1, 3])
def test_a_words_code_is_its_residuals_signs_and_then_its_arrangement(words_each):
    points = detect(np.asarray(photo("chelsea")))
    codebook = Codebook.kmeans(detect(np.asarray(photo("china"))).descriptors, 40)
    assigned, _ = codebook.nearest(points.descriptors, words_each)
    coded = code_words(points, codebook, words_each)
    assert coded.words.tolist() == sorted(set(assigned.ravel()))
    for word, code, counters in zip(
        coded.words, coded.codes, arrangement(points.positions, assigned)[1], strict=True
    ):
        rotated = (points.descriptors[(assigned == word).any(axis=1)] - codebook.words[word]).sum(
            axis=0
        ) @ _ROTATION
        signs, thermometers = np.split(np.unpackbits(code), [128])
        assert (signs == (rotated > 0))[abs(rotated) > 1e-3].all()
        assert thermometers.reshape(4, 8).sum(axis=1) == pytest.approx(8 * np.sqrt(counters), abs=0.501)


@given(st.lists(st.integers(0, 10**5), min_size=1, max_size=30))
def test_only_very_common_words_are_passed_over_and_never_most_of_a_query(counts):
    counts = np.array(counts)
    passed_over = word_weights(counts, 10**6) == 0
    assert (counts[passed_over] > COMMON_FROM).all()
    assert passed_over.mean() <= 0.5
    assert word_weights(np.append(counts // 10, [0, 10**6]), 10**6)[-1] == 0


@pytest.mark.parametrize(("pictures", "best_first"), [(300, [0, 2]), (10**6, [2])])
def test_one_close_word_beats_a_few_fair_ones_only_in_a_small_collection(pictures, best_first):
    votes = similarity(np.array([0, 45, 45, 45]))
    scoring, scores = tally(np.array([0, 2, 2, 2]), votes, np.full(3, 400), pictures)
    assert scoring[np.argsort(-scores)].tolist() == best_first
    assert (scores > 0).all()
