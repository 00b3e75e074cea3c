"""Geometric verification: whether one transform carries a picture's keypoints onto another's."""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from models import hamming
from models.arrays import Floats, Ints, Mask
from models.features.keypoints import Keypoints

# A match must be this much nearer than the runner-up; looser admits more true matches, and more noise.
RATIO = 0.95
# Of a code's 256 bits. Unrelated points seldom come closer.
FARTHEST_MATCH = 64
# The best matches that each propose a transform of their own.
PROPOSALS = 48
# How far a point may land from its match, in longest sides of the picture.
TOLERANCE = 0.02
# Inliers this close together, in longest sides, are one piece of evidence.
SAME_SPOT = 0.01
# Fewer agreeing matches than this say nothing: three fit any affine transform.
FEWEST_MATCHES = 4
# With this many inliers a perspective transform can be trusted over an affine one.
PERSPECTIVE_FROM = 10
# The most that a transform may stretch one direction against the other.
MOST_STRETCH = 3.0
# The share of two pictures' overlap that inliers must span for all of it to count as shared.
FILLS_FRAME = 0.3


@dataclass(frozen=True)
class Geometry:
    """The (3, 3) `transform` carries the (N, 2) inliers `source` in one picture to `target` in the other."""

    transform: Floats
    source: Floats
    target: Floats

    @property
    def inliers(self) -> int:
        return len(self.source)

    def outline(self, source_extent: Floats, target_extent: Floats) -> tuple[Floats, Floats]:
        """The (4, 2) corners of the shared region in each picture, given their (2,) widths and heights.

        It is all that the pictures' frames have in common if the inliers fill enough of that, and otherwise
        just the inliers' own box: a logo, say.
        """
        low, high = self.source.min(axis=0), self.source.max(axis=0)
        back = np.linalg.pinv(self.transform)
        theirs = project(back, _corners(np.zeros(2), target_extent))
        common = theirs.min(axis=0).clip(0, low), np.minimum(theirs.max(axis=0), source_extent).clip(high)
        if (high - low).prod() > FILLS_FRAME * (common[1] - common[0]).prod():
            low, high = common
        inside = project(self.transform, _corners(low, high)).clip(0, target_extent)
        return project(back, inside).clip(0, source_extent), inside


def verify(a: Keypoints, b: Keypoints) -> Geometry | None:
    """The transform from `a` to `b` that most matches agree on, if there is a plausible one."""
    if min(len(a), len(b)) < FEWEST_MATCHES:
        return None
    from_a, from_b = _matches(a, b)
    if len(from_a) < FEWEST_MATCHES:
        return None
    a, b = a[from_a], b[from_b]
    agreeing = _roughly_agreeing(a, b)
    if agreeing.sum() < FEWEST_MATCHES:
        return None
    return _fit(a.positions[agreeing], b.positions[agreeing])


def verify_mirrored(a: Keypoints, b: Keypoints) -> Geometry | None:
    """The same, supposing that one picture is mirrored."""
    found = verify(a.mirrored(), b)
    return found and Geometry(found.transform * [-1, 1, 1], found.source * [-1, 1], found.target)


def project(transform: Floats, points: Floats) -> Floats:
    """Carry (N, 2) points through a (3, 3) transform."""
    moved = points @ transform[:, :2].T + transform[:, 2]
    projected: Floats = moved[:, :2] / np.maximum(moved[:, 2:], 1e-6)
    return projected


def _corners(low: Floats, high: Floats) -> Floats:
    return np.array([low, [high[0], low[1]], high, [low[0], high[1]]])


def _matches(a: Keypoints, b: Keypoints) -> tuple[Ints, Ints]:
    """Distinctive matches, best first, at most one for any spot: repeated texture must not count twice."""
    distances = hamming.distances(a.codes, b.codes)
    rows, nearest = np.arange(len(a)), distances.argmin(axis=1)
    best = distances[rows, nearest]
    distances[rows, nearest] = 256
    # numpy finds where a row's least value is quicker than it finds the value.
    ratios = (best + 1) / (distances[rows, distances.argmin(axis=1)] + 1)
    kept = np.flatnonzero((ratios < RATIO) & (best < FARTHEST_MATCH))
    kept = kept[np.argsort(ratios[kept], kind="stable")]
    kept = kept[_first_at_each_spot(b.positions[nearest[kept]])]
    kept = kept[_first_at_each_spot(a.positions[kept])]
    return kept, nearest[kept]


def _first_at_each_spot(positions: Floats) -> Ints:
    spots = (positions / SAME_SPOT).astype(np.int32)
    return np.sort(np.unique(spots[:, 0] << 16 | spots[:, 1], return_index=True)[1])


def _roughly_agreeing(a: Keypoints, b: Keypoints) -> Mask:
    """Each match's scales and angles propose a similarity transform; keep the followers of the best one."""
    source, target = (points.positions[:, 0] + 1j * points.positions[:, 1] for points in (a, b))
    turns = b.scales / a.scales * np.exp(1j * (b.angles - a.angles))
    proposed = turns[:PROPOSALS, None]
    expected = proposed * (source - source[:PROPOSALS, None])
    errors = np.abs(target - target[:PROPOSALS, None] - expected)
    # One match gives its transform only roughly, so the slack grows with the distance from it.
    agree = (errors < TOLERANCE + 0.3 * np.abs(expected)) & (
        np.abs(turns - proposed) < 0.6 * np.abs(proposed)
    )
    followers: Mask = agree[agree.sum(axis=1).argmax()]
    return followers


def _fit(source: Floats, target: Floats) -> Geometry | None:
    affine, inliers = cv2.estimateAffine2D(
        source, target, ransacReprojThreshold=TOLERANCE, maxIters=100, refineIters=0
    )
    if affine is None or inliers.sum() < FEWEST_MATCHES or not _plausible(np.asarray(affine, float)[:, :2]):
        return None
    kept = inliers.ravel() > 0
    transform = np.eye(3)
    transform[:2] = np.linalg.lstsq(np.column_stack([source[kept], np.ones(kept.sum())]), target[kept])[0].T
    if kept.sum() >= PERSPECTIVE_FROM and not kept.all():
        near = _errors(transform, source, target) < 2 * TOLERANCE
        perspective, _ = cv2.findHomography(source[near], target[near])
        if (
            perspective is not None
            and (more := _errors(perspective, source, target) < TOLERANCE).sum() > kept.sum()
        ):
            transform[:], kept = perspective, more
    return Geometry(transform, source[kept], target[kept])


def _errors(transform: MatLike, source: Floats, target: Floats) -> Floats:
    errors: Floats = np.hypot(*(project(np.asarray(transform, float), source) - target).T)
    return errors


def _plausible(linear: Floats) -> bool:
    """Neither flipped nor squashed towards a line."""
    area = linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]
    return bool(area > 0 and np.square(linear).sum() / area < MOST_STRETCH + 1 / MOST_STRETCH)
