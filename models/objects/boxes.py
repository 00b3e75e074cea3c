"""Boxes: arrays whose last axis is left, top, right and bottom, as fractions of a picture's width and height."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats

WHOLE_BOX = np.array([0.0, 0, 1, 1])


@dataclass(frozen=True)
class Proposal:
    """A (4,) box that may frame a thing. Its `strength` compares only with those of the same method."""

    box: Floats
    strength: float


def bounds(points: Floats) -> Floats:
    """The box round (N, 2) points, cut off at the picture's edges."""
    return np.concatenate([points.min(axis=0), points.max(axis=0)]).clip(0, 1)


def area(boxes: Floats) -> Floats:
    areas: Floats = (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)
    return areas


def intersection(a: Floats, b: Floats) -> Floats:
    """The area that boxes have in common. They broadcast."""
    return area(np.concatenate([np.maximum(a, b)[..., :2], np.minimum(a, b)[..., 2:]], axis=-1))


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union."""
    common = intersection(a, b)
    return common / (area(a) + area(b) - common)


def containment(a: Floats, b: Floats) -> Floats:
    """The share of the smaller box that lies within the other."""
    return intersection(a, b) / np.minimum(area(a), area(b))


def best_apart(boxes: Floats, scores: Floats, count: int, most_iou: float) -> list[int]:
    """Non-maximum suppression: the rows of the best of (N, 4) boxes, none of which overlaps a better one by more."""
    left, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(left) and len(kept) < count:
        kept.append(int(left[0]))
        left = left[iou(boxes[left], boxes[left[0]]) <= most_iou]
    return kept
