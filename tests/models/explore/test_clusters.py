import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree

from models.arrays import unit
from models.explore import tsne
from models.explore.clusters import Clustering
from models.explore.louvain import communities
from models.explore.neighbours import Neighbours


def groups(sizes, seed=0, noise=0.9):
    """Unit vectors about as alike within a group as photos of one kind are, and the group of each."""
    random, truth = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    centres = random.standard_normal((len(sizes), 256))
    return unit(centres[truth] + noise * random.standard_normal((len(truth), 256))).astype(np.float32), truth


def partition(names):
    return {frozenset(np.flatnonzero(names == it)) for it in set(names) - {-1}}


def fit(vectors):
    return Clustering.fit(vectors, Neighbours.of(vectors, tsne.NEIGHBOURS))


def test_neighbours_are_those_that_sorting_finds():
    vectors, _ = groups([300, 300])
    products = vectors @ vectors.T - 9 * np.eye(600)
    found = Neighbours.of(vectors, 5)
    assert np.allclose(found.cosines, -np.sort(-products)[:, :5], atol=1e-5)
    assert np.allclose(np.take_along_axis(products, found.rows, 1), found.cosines, atol=1e-5)


def test_louvain_cuts_a_ring_of_cliques_at_its_bridges():
    truth = np.arange(40) // 5
    graph = (truth[:, None] == truth) - np.eye(40)
    graph[np.arange(0, 40, 5), np.arange(-1, 39, 5)] = 1
    assert partition(communities(sparse.csr_array(np.maximum(graph, graph.T)), 1)) == partition(truth)


@pytest.mark.parametrize("seed", range(3))
def test_groups_of_any_size_are_found_whole_and_loners_are_left_out(seed):
    vectors, truth = groups([400, 60, 30, 12, *[2] * 3, *[1] * 40], seed)
    assert partition(fit(vectors)[1]) == partition(np.where(truth < 4, truth, -1))


@pytest.mark.parametrize("count", [1, 2, 3, 500])
def test_unrelated_vectors_have_no_cluster_but_each_has_a_place(count):
    vectors, _ = groups([1] * count)
    clustering, clusters = fit(vectors)
    assert set(clusters) == set(clustering.assign(vectors)) == {-1}
    positions = tsne.lay_out(vectors, Neighbours.of(vectors, tsne.NEIGHBOURS))
    assert len(np.unique(positions, axis=0)) == count and (np.abs(positions - 0.5) <= 0.5).all()


def test_equal_vectors_are_one_cluster():
    vectors, _ = groups([50], noise=0)
    assert set(fit(vectors)[1]) == {0}
    assert np.isfinite(tsne.lay_out(vectors, Neighbours.of(vectors, tsne.NEIGHBOURS))).all()


def test_the_layout_keeps_groups_together():
    vectors, truth = groups([80, 40, 20, 20, 6])
    positions = tsne.lay_out(vectors, Neighbours.of(vectors, tsne.NEIGHBOURS))
    assert (truth[KDTree(positions).query(positions, 4)[1]] == truth[:, None]).all()


def test_repulsion_on_the_grid_is_close_to_the_sum_over_all_pairs():
    points = 4 * np.random.default_rng(0).standard_normal((300, 2)) @ [1, 1j]
    offsets = points[:, None] - points
    q = 1 / (1 + np.abs(offsets) ** 2) - np.eye(300)
    exact = 300 * (q**2 * offsets).sum(axis=1) / q.sum()
    assert np.linalg.norm(tsne._repulsion(points) - exact) < 0.1 * np.linalg.norm(exact)
