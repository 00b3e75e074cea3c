import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from models.classification.held_out_ridge import RIDGE, _influences


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_held_out_scores_are_those_of_training_without_the_held_out(seed):
    chance = np.random.default_rng(seed)
    points, targets, groups = chance.normal(size=(20, 3)), chance.normal(size=20), chance.integers(0, 9, 20)
    kernel = np.exp(-np.square(points[:, None] - points).sum(axis=2)).astype(np.float32)
    held_out = (groups[:, None] == groups) | (chance.random((20, 20)) < 0.03)
    slow = [
        kernel[row, kept]
        @ np.linalg.solve(kernel[np.ix_(kept, kept)] + RIDGE * np.eye(kept.sum()), targets[kept])
        for row, kept in enumerate(~held_out)
    ]
    assert np.allclose(_influences(kernel, held_out) @ targets, slow, atol=1e-4)
