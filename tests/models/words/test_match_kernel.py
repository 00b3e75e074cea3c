import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models import hamming
from models.features import patches
from models.features.patches import Patches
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


def random_patches(seed, rows=6, columns=8):
    chance = np.random.default_rng(seed)
    return Patches(*(chance.integers(0, 256, (rows, columns, depth), np.uint8) for depth in (48, 3)))


@given(seeds)
def test_patches_agree_wholly_with_themselves_and_lose_only_order_when_shuffled(seed):
    own = random_patches(seed)
    backwards = Patches(own.codes[::-1, ::-1], own.colours[::-1, ::-1])
    agreement = patches.compare(own, [own, backwards, random_patches(seed + 1, 9, 5)])
    assert agreement.resemblance == pytest.approx([1, 1, 0], abs=0.03)
    assert agreement.order == pytest.approx([1, 0, 0], abs=0.03)
    assert agreement.colour_gap[:2].tolist() == [0, 0]


def test_aligned_colours_follow_the_transform():
    whole = random_patches(0, 8, 8)
    corner = Patches(whole.codes[4:, 4:], whole.colours[4:, 4:])
    onto_corner = np.array([[0.5, 0, 0.5], [0, 0.5, 0.5], [0, 0, 1]])
    assert patches.aligned_colour_gap(corner, whole, onto_corner) == pytest.approx(0, abs=0.1)
    assert patches.aligned_colour_gap(corner, whole, np.eye(3)) > 20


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
