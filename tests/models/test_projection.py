import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.arrays import unit
from models.projection import Projection


@given(st.integers(1, 30), st.integers(2, 30), st.integers(1, 12))
def test_the_axes_are_orthonormal_and_keep_as_much_variance_as_any(count, width, size):
    vectors = unit(np.random.default_rng(count).normal(size=(count, width))).astype(np.float32)
    projection = Projection.fit(vectors, size)
    centred = np.vstack([vectors, np.zeros(width)]) - projection.mean
    best = np.linalg.svd(centred, compute_uv=False)[:size]
    assert projection.axes.dtype == np.float32
    assert projection.axes.T @ projection.axes == pytest.approx(np.eye(projection.axes.shape[1]), abs=0.02)
    assert ((centred @ projection.axes) ** 2).sum() == pytest.approx((best**2).sum(), rel=1e-3)


@pytest.mark.parametrize("copies", [1, 3, 20])
def test_a_lone_picture_is_like_itself_and_a_blank_one_does_no_harm(copies):
    vectors = np.tile(unit(np.arange(8, dtype=np.float32)), (copies, 1))
    assert np.abs(Projection.fit(vectors, 4)(vectors)) == pytest.approx(np.ones((copies, 1)), abs=1e-4)
    assert np.isfinite(Projection.fit(0 * vectors, 4)(vectors)).all()
