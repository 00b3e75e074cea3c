import numpy as np
from sklearn.metrics import average_precision_score

from app.experiments.retrieval import precisions


def test_average_precision_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    distances, relevant = rng.random((5, 40)), rng.random((5, 40)) < 0.3
    expected = list(map(average_precision_score, relevant, -distances))
    np.testing.assert_allclose(precisions(distances, relevant)[0], expected)


def test_a_method_that_ties_everything_gains_nothing_from_the_order_of_files():
    assert precisions(np.ones((1, 20)), np.arange(20)[None] == 0).tolist() == [[1 / 20], [0]]
