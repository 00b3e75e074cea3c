import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from models.classification.svm import Gram, one_against_all


@pytest.mark.parametrize(("cost", "positive_weight"), [(0.1, 1), (0.5, 100), (10, 1)])
def test_each_machine_agrees_with_liblinear(cost, positive_weight):
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3
    features = 5 + 3 * (rng.normal(size=(3, 30))[labels] / 2 + rng.normal(size=(90, 30)))
    signs = one_against_all(labels)
    signs[:, :30] = 0
    gram = Gram.of(features)
    machines = gram.train(signs, cost, positive_weight)
    weights, biases = gram.hyperplanes(machines)
    np.testing.assert_allclose(features @ weights.T + biases, machines.outputs.T, atol=1e-3)
    for row, outputs in zip(signs, machines.outputs, strict=True):
        weight = {1: max(positive_weight / 20, 1)}
        peer = LinearSVC(C=cost, loss="hinge", class_weight=weight, tol=1e-6, max_iter=10**5, random_state=0)
        peer.fit(gram.points[30:], row[30:])
        np.testing.assert_allclose(outputs, peer.decision_function(gram.points), atol=0.1)


def test_the_solver_loads_where_nothing_can_be_cached():
    # numba then looks only for a notebook's cache, and finds no place for a file's.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = "from models.classification.svm import _descend; assert _descend.stats.cache_path is None"
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
