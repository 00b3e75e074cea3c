import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.words.wsa import arrangement, distance


def slow_arrangement(positions, words, activations, window):
    counters = {word: np.zeros(4) for word in words[activations > 0]}
    for origin, (x0, y0) in enumerate(positions):
        for point, (x, y) in enumerate(positions):
            fade = 1 if window is None else np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / 2 / window[origin] ** 2)
            for word, activation in zip(words[point], activations[point], strict=True):
                if point != origin and activation:
                    counters[word][2 * (y >= y0) + (x >= x0)] += activation * fade
    present = sorted(counters)
    return present, np.reshape([counters[word] / (counters[word].sum() or 1) for word in present], (-1, 4))


def test_the_papers_worked_example():
    positions = np.array([(209, 227), (166, 223), (288, 234), (328, 236), (359, 213), (266, 207)], float)
    raw = np.array([(2, 0, 2, 1), (6, 2, 2, 0), (1, 0, 1, 3), (0, 0, 1, 4), (0, 4, 0, 1)])
    words, counters = arrangement(positions, np.array([[1], [2], [3], [4], [5], [2]]))
    assert words.tolist() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(counters, raw / raw.sum(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("size", [0, 1, 2, 9, 40])
@pytest.mark.parametrize("windowed", [False, True])
def test_soft_and_windowed_counts_follow_the_definition_through_ties(size, windowed):
    rng = np.random.default_rng(size)
    positions = rng.integers(0, 6, (size, 2)).astype(np.float32)
    words, activations = rng.integers(0, 12, (size, 3)), rng.integers(0, 4, (size, 3)) / 4
    window = rng.uniform(1, 4, size) if windowed else None
    present, counters = arrangement(positions, words, activations, window)
    expected_words, expected = slow_arrangement(positions, words, activations, window)
    assert present.tolist() == expected_words
    np.testing.assert_allclose(counters, expected, atol=1e-6)


@pytest.mark.parametrize("size", [255, 256, 257, 600])
def test_points_on_a_diagonal_see_each_other_in_two_quadrants(size):
    steps = np.arange(size)
    _, counters = arrangement(np.stack([steps, steps], axis=1).astype(float), steps[:, None])
    np.testing.assert_allclose(
        counters * (size - 1), np.c_[steps[::-1], 0 * steps, 0 * steps, steps], atol=1e-3
    )


@given(st.integers(0, 999), st.sampled_from(["shared", "all"]))
def test_the_distance_is_half_the_mean_gap_over_words_in_common(seed, over):
    rng = np.random.default_rng(seed)
    query, *others = rng.dirichlet([0.5] * 4, (5, 6)) * (rng.random((5, 6, 1)) < 0.6)
    expected = []
    for other in others:
        pairs = [(a, b) for a, b in zip(query, other, strict=True) if over == "all" or (a.any() and b.any())]
        gaps = [gap for a, b in pairs if (gap := np.abs(a - b).sum()) <= 1 + 1e-9]
        expected.append(np.mean(gaps) / 2 if gaps else 1)
    np.testing.assert_allclose(distance(query, np.array(others), over), expected, atol=1e-6)
