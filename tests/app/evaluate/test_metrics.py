import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, confusion_matrix, recall_score

from app.evaluate import metrics

HITS = st.lists(st.booleans(), min_size=1, max_size=100).filter(any)
GUESSES = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1)
CLAIMS = st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1)


@given(HITS, st.integers(0, 200))
def test_average_precision_is_scikit_learns_less_what_was_not_found(hits, missed):
    of_found = average_precision_score(hits, range(len(hits), 0, -1))
    expected = of_found * sum(hits) / min(sum(hits) + missed, 100)
    assert metrics.average_precision(hits, sum(hits) + missed) == pytest.approx(expected)


def test_only_the_first_hundred_results_count():
    assert metrics.average_precision([True] * 150, 500) == 1
    assert metrics.average_precision([False] * 100 + [True], 1) == 0


def test_missing_results_count_against_precision():
    assert metrics.precision_at([True, False, True], 10) == 0.2
    assert metrics.precision_at([], 1) == 0


@given(GUESSES)
def test_class_figures_are_scikit_learns(guesses):
    truths, predictions = zip(*guesses, strict=True)
    expected = recall_score(truths, predictions, labels=sorted(set(truths)), average="macro")
    assert metrics.mean_class_accuracy(truths, predictions) == pytest.approx(expected)
    rows = metrics.confusion(truths, predictions)
    matrix = [[rows.get(truth, {}).get(guess, 0) for guess in "abcd"] for truth in "abcd"]
    assert matrix == confusion_matrix(truths, predictions, labels=list("abcd")).tolist()


def test_calibration_error_weighs_each_bin_by_its_answers():
    confidences, right = [0.99, 0.91, 0.95, 0.2], [True, True, False, True]
    assert metrics.calibration_error(confidences, right) == pytest.approx(0.75 * (0.95 - 2 / 3) + 0.25 * 0.8)


@given(CLAIMS)
def test_calibration_error_lies_between_the_overall_gap_and_the_mean_gap(claims):
    error = metrics.calibration_error(*zip(*claims, strict=True))
    gaps = [(confidence - hit) / len(claims) for confidence, hit in claims]
    assert abs(sum(gaps)) - 1e-9 <= error <= sum(map(abs, gaps)) + 1e-9


@given(st.lists(st.floats(0, 20000), min_size=1), st.floats(0.01, 1))
def test_the_quantile_is_the_least_radius_that_holds_the_share(errors, share):
    radius = metrics.radius_holding(errors, share)
    assert metrics.share_within(errors, radius) >= share - 1e-9
    assert all(metrics.share_within(errors, less) < share + 1e-9 for less in errors if less < radius)
