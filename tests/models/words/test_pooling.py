import numpy as np
import pytest

from models.words import pooling
from models.words.coding import Codes


@pytest.fixture(params=[0, 1, 60])
def points(request):
    rng, count = np.random.default_rng(0), request.param
    words = np.argsort(rng.random((count, 7)))[:, :3]
    return Codes(words, rng.normal(0.3, 0.3, (count, 3)).astype(np.float32), 7), rng.random((count, 2))


def in_full(codes):
    table = np.zeros((len(codes.words), codes.size))
    np.put_along_axis(table, codes.words, codes.activations, axis=1)
    return table


def cells(positions):
    corners = [(grid, column, row) for grid in (1, 2, 4) for row in range(grid) for column in range(grid)]
    return [(np.floor(positions * grid) == corner).all(axis=1) for grid, *corner in corners]


def test_average_and_maximum_run_over_the_descriptors(points):
    table = in_full(points[0])
    np.testing.assert_allclose(pooling.average(points[0]) * len(table), table.sum(axis=0), atol=1e-5)
    np.testing.assert_allclose(pooling.maximum(points[0]), table.max(axis=0, initial=0))


def test_a_pyramid_pools_each_of_its_21_cells(points):
    codes, positions = points
    expected = [in_full(codes)[cell].max(axis=0, initial=0) for cell in cells(positions)]
    np.testing.assert_allclose(pooling.pyramid(codes, positions), expected)


def test_a_wsa_pyramid_counts_the_words_of_cells_that_hold_several_points(points):
    codes, positions = points
    expected = [(in_full(codes)[cell] > 0).any(axis=0) & (cell.sum() > 1) for cell in cells(positions)]
    np.testing.assert_allclose(pooling.arrangement_pyramid(codes, positions).sum(axis=2), expected, atol=1e-6)
