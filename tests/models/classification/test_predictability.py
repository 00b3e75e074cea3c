import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.arrays import unit
from models.classification.label_model import LabelModel
from models.classification.label_vote import combine, names_one_thing, predictability_by_vote
from models.classification.predictability import Examples, coherence
from tests.samples.tuning import CLASS_TEST

SEEDS = st.integers(0, 10_000)
few = settings(max_examples=10)


class World:
    """Embeddings with cosines like the model's: 0 between any two photos, 0.5 in a kind, 0.95 in a burst."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def photos(self, count):
        return unit(self.random.normal(size=(count, 256))).astype(np.float32)

    def kind(self, count):
        return unit(self.photos(1) + self.photos(count))

    def bursts(self, photos, each=5):
        return unit(np.repeat(photos, each, axis=0) + 0.23 * self.photos(len(photos) * each))


def examples(*folders):
    return Examples.grouped(np.vstack(folders), np.repeat(np.arange(len(folders)), [*map(len, folders)]))


def fit(*folders):
    return LabelModel.fit(np.vstack(folders), examples(*folders), CLASS_TEST)


def near(expected):
    return pytest.approx(expected, abs=0.2)


@few
@given(SEEDS, st.sampled_from([World.photos, World.kind]))
def test_bursts_do_not_make_random_folders_learnable(seed, draw):
    world = World(seed)
    folders = [world.bursts(part) for part in np.split(draw(world, 75), 3)]
    assert examples(*folders).group_counts.tolist() == [25, 25, 25]
    assert fit(*folders) is None


@few
@given(SEEDS, st.integers(1, 3))
def test_classes_are_predicted_and_the_folders_of_everything_else_are_not(seed, junk):
    world = World(seed)
    folders = [world.kind(12), world.kind(4), *(world.photos(30) for _ in range(junk))]
    expected = [1, 1] + [0] * junk
    assert fit(*folders).predictability == near(expected)
    assert predictability_by_vote(examples(*folders), CLASS_TEST) == near(expected)


def test_unsorted_pictures_of_the_classes_take_little_from_them():
    """On average, since they are negatives to the classes' SVMs, and about one such collection in 30 suffers."""
    right = []
    for seed in range(10):
        world = World(seed)
        kinds = [world.kind(45) for _ in range(4)]
        model = fit(*(it[:15] for it in kinds), np.vstack([it[15:40] for it in kinds]))
        assert (model.predictability > 0.5).tolist() == [True] * 4 + [False]
        for label, kind in enumerate(kinds):
            right += [model.shares(it)[label] for it in model.classifier.logits(kind[40:])]
    assert np.mean(right) > 0.85


def test_broad_classes_are_predicted_if_unseen_parts_of_them_are_told_apart():
    world = World(0)
    animals, machines = (unit(0.35 * world.photos(1) + world.photos(60)) for _ in range(2))
    assert fit(animals, machines).predictability == near([1, 1])


def test_a_loose_class_among_tight_ones_keeps_its_pictures():
    world = World(0)
    loose, *tight = unit(0.4 * world.photos(1) + world.photos(90)), world.kind(60), world.kind(60)
    model = fit(loose[:60], *tight)
    assert np.mean([model.likeliest(it) == 0 for it in loose[60:]]) > 0.9


def test_one_label_or_one_thing_cannot_be_tested():
    world = World(0)
    assert predictability_by_vote(examples(world.kind(20)), CLASS_TEST).tolist() == [0]
    model = fit(world.photos(1), world.bursts(world.photos(1)), world.kind(10))
    assert (model.predictability, model.is_class) == (near([0, 0, 1]), near([1, 1, 1]))


def test_s3r_may_read_more_features_than_the_embeddings_hold():
    world = World(0)
    alike, second = world.kind(40), np.vstack([world.kind(20), world.kind(20)])
    model = LabelModel.fit(np.hstack([alike, second]), examples(alike[:20], alike[20:]), CLASS_TEST)
    assert model.predictability == near([1, 1])


@given(SEEDS, st.integers(2, 9))
def test_coherence_is_the_mean_cosine_of_the_pairs(seed, count):
    kind = World(seed).kind(count)
    pairs = (kind @ kind.T)[np.triu_indices(count, 1)]
    assert coherence(kind, np.zeros(count, int)) == pytest.approx([pairs.mean()], abs=1e-5)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([0.95], 0.95), ([0.9, 0.9, 0.2], 0.9), ([0.3], 0.3), ([0.99, 0.05, 0, 0], 0), ([0, 0], 0), ([], 0)],
)
def test_a_label_names_one_thing_if_most_of_its_pictures_match(scores, expected):
    assert names_one_thing(np.array(scores)) == expected


CHANCES = st.dictionaries(st.sampled_from("abc"), st.floats(0, 0.33))


@given(CHANCES, CHANCES)
def test_two_sources_combine_to_probabilities_and_a_silent_one_changes_nothing(first, second):
    both = combine(first, second)
    assert both == pytest.approx(combine(second, first))
    assert sum(both.values()) <= 1 and all(it >= 0 for it in both.values())
    assert combine(first, {}) == pytest.approx(first)


def test_the_surer_source_wins_and_a_match_breaks_a_tie():
    assert combine({"a": 0.99}, {"b": 0.8})["a"] > 0.9
    assert combine({"a": 0.5, "b": 0.499}, {"b": 0.9})["b"] > 0.9
