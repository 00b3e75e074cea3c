import numpy as np
import pytest

from models.arrays import unit
from models.geo.bag_of_scenes import assign, bag_of_scenes, guided_dictionary, random_dictionary
from models.sphere import to_vectors


@pytest.mark.parametrize(("pooling", "expected"), [("max", [1, 0, 1]), ("average", [2 / 3, 0, 1 / 3])])
def test_hard_assignment_activates_each_frames_best_scene(pooling, expected):
    similarities = np.array([[0.9, 0.8, 0.1], [0.5, 0.4, 0.3], [0.1, 0.2, 0.3]])
    np.testing.assert_allclose(bag_of_scenes(similarities, "hard", pooling), expected)


def test_soft_assignment_is_a_normalised_gaussian_of_the_distance():
    frames, scenes = np.split(unit(np.random.default_rng(0).normal(size=(10, 6))), [3])
    gaussian = np.exp(-(np.linalg.norm(frames[:, None] - scenes, axis=2) ** 2) / (2 * 0.2))
    np.testing.assert_allclose(
        assign(frames @ scenes.T, "soft", 0.2), gaussian / gaussian.sum(axis=1)[:, None]
    )


def test_a_guided_dictionary_reaches_the_places_that_few_photographed():
    places = to_vectors(np.array([(51.5, 0)] * 97 + [(51.5001, 0), (-33, 151), (40, -74)]))
    scenes = guided_dictionary(places, 10).tolist()
    assert len(set(scenes)) == 10
    assert scenes[-3:] == [97, 98, 99]


def test_a_dictionary_never_has_more_scenes_than_there_are_pictures():
    assert random_dictionary(3, 10).tolist() == guided_dictionary(np.eye(3), 10).tolist() == [0, 1, 2]
