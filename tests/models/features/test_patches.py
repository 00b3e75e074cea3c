import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.features import patches
from models.features.patches import Patches

seeds = st.integers(0, 10**6)
EVENLY = np.full(48, 1 / 48)


def random_patches(seed, rows=6, columns=8):
    chance = np.random.default_rng(seed)
    return Patches(*(chance.integers(0, 256, (rows, columns, depth), np.uint8) for depth in (48, 3)))


def salience(grid):
    return patches.salience(patches.similarities(grid, grid), *grid.codes.shape[:2]).reshape(
        grid.codes.shape[:2]
    )


@given(seeds)
def test_patches_agree_wholly_with_themselves_and_lose_only_order_when_scattered(seed):
    own, strides = random_patches(seed), np.ix_([0, 2, 4, 1, 3, 5], [0, 2, 4, 6, 1, 3, 5, 7])
    scattered = Patches(own.codes[strides], own.colours[strides])
    agreement = patches.compare(own, [own, scattered, random_patches(seed + 1, 9, 5)], EVENLY)
    assert agreement.resemblance == pytest.approx([1, 1, 0], abs=0.03)
    with_four_neighbours = 1 - (6 + 8) / (2 * 48)
    assert agreement.order == pytest.approx([with_four_neighbours, 0, 0], abs=0.03)
    assert agreement.colour_gap[:2].tolist() == [0, 0]


@given(seeds)
def test_a_patch_that_is_as_like_all_of_the_other_picture_says_nothing(seed):
    own = random_patches(seed)
    sky = Patches(np.broadcast_to(own.codes[0, 0], own.codes.shape), own.colours)
    nearly_sky = Patches(sky.codes ^ 1, own.colours)
    assert patches.compare(sky, [nearly_sky, own], EVENLY).resemblance == pytest.approx([0, 1])


@given(seeds)
def test_repeated_patches_share_one_say_and_the_middle_has_most(seed):
    varied = random_patches(seed)
    assert salience(varied)[2, 3] > 2 * salience(varied)[0, 0]
    varied.codes[:3] = varied.codes[0, 0]
    shares = salience(varied)
    assert shares.sum() == pytest.approx(1)
    assert shares[:3].sum() == pytest.approx(shares[3:].mean(), rel=0.1)


@given(seeds, st.floats(0.5, 1), st.integers(-20, 20))
def test_a_cast_or_fading_is_no_recolouring_but_other_hues_are(seed, strength, cast):
    own = random_patches(seed)
    faded = Patches(own.codes, (128 + cast + 0.8 * strength * (own.colours - 128.0)).astype(np.uint8))
    assert patches.recolouring(faded, own, np.eye(3)) < 0.01
    assert patches.recolouring(random_patches(seed + 1), own, np.eye(3)) > 0.6


def test_colours_are_compared_where_the_transform_lays_them():
    whole = random_patches(0, 8, 8)
    corner = Patches(whole.codes[4:, 4:], whole.colours[4:, 4:])
    onto_corner = np.array([[0.5, 0, 0.5], [0, 0.5, 0.5], [0, 0, 1]])
    assert patches.recolouring(corner, whole, onto_corner) < 0.01
    assert patches.recolouring(corner, whole, np.eye(3)) > 0.4
