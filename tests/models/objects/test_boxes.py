import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.features.patches import Patches
from models.objects.boxes import best_apart, containment, iou
from models.objects.objectness import BOXES, cohesion

spans = st.lists(st.integers(0, 10), min_size=2, max_size=2, unique=True).map(sorted)
boxes = st.tuples(spans, spans).map(lambda it: np.array(it).T.ravel() / 10)


def cells(box):
    left, top, right, bottom = np.rint(box * 10).astype(int)
    return {(x, y) for x in range(left, right) for y in range(top, bottom)}


@given(boxes, boxes)
def test_overlaps_are_those_of_counted_cells(a, b):
    common = len(cells(a) & cells(b))
    assert iou(a, b) == pytest.approx(common / len(cells(a) | cells(b)))
    assert containment(a, b) == pytest.approx(common / min(len(cells(a)), len(cells(b))))


@given(st.lists(boxes, max_size=12))
def test_a_box_is_dropped_exactly_when_a_better_one_that_is_kept_overlaps_it(listed):
    kept = best_apart(np.array(listed), -np.arange(len(listed)), 12, 0.3)
    for row, box in enumerate(listed):
        assert (row in kept) == all(iou(box, listed[it]) <= 0.3 for it in kept if it < row)


@given(st.integers(0, 10), st.integers(0, 6), st.integers(0, 99))
def test_the_most_cohesive_box_frames_patches_that_are_unlike_their_ground(left, top, seed):
    chance = np.random.default_rng(seed)
    ground, thing = chance.normal(size=(2, 384))
    vectors = ground + chance.normal(size=(10, 14, 384))
    vectors[top : top + 4, left : left + 4] += thing - ground
    best = BOXES[cohesion(Patches.of(vectors, np.zeros((10, 14, 3), np.uint8))).argmax()]
    assert iou(best, np.array([left / 14, top / 10, (left + 4) / 14, (top + 4) / 10])) > 0.5
