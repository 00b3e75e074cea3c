"""SIFT's angles and descriptors, for all of a picture's blobs at once, and laid out as OpenCV's are.

OpenCV visits every pixel about a blob. Here a small grid is sampled, which the blur of the blob's level allows.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Floats, Ints, unit
from models.cached import cached
from models.features.scale_space import Blobs, Octave

ANGLE_BINS = 36
# In the blob's sigmas: the spread of the gradients that vote for its angle, and the side of a descriptor's cell.
ANGLE_SPREAD = 1.5
CELL_SIDE = 3
# A second angle with this share of the first one's votes makes a keypoint too.
SECOND_ANGLE_FROM = 0.8
# No value of a unit descriptor counts for more, so that one glaring edge cannot rule it.
LARGEST_VALUE = 0.2


@dataclass(frozen=True)
class _Grid:
    """Gradients are taken at `side` × `side` points about a blob, `spacing` sigmas apart."""

    side: int
    spacing: float

    @cached
    def ticks(self) -> Floats:
        return (np.arange(self.side, dtype=np.float32) - (self.side - 1) / 2) * self.spacing

    @cached
    def corners(self) -> Floats:
        """(3, (side + 1)²): x, y and 1 of the samples, of which each point has four around it."""
        edges = (np.arange(self.side + 1) - self.side / 2) * self.spacing
        return np.array(np.broadcast_arrays(edges, edges[:, None], 1), np.float32).reshape(3, -1)


# Finer grids come nearer to OpenCV's values, but match no better, and cost with the square of their sides.
_ANGLE_GRID = _Grid(12, 0.65)
_DESCRIPTOR_GRID = _Grid(14, 1)


def angles_of(octaves: list[Octave], blobs: Blobs) -> tuple[Ints, Floats]:
    """(M,) rows of blobs, in order, and their angles: radians, clockwise from the x axis. A row may repeat."""
    sizes, directions = _gradients(octaves, blobs, np.zeros(len(blobs), np.float32), _ANGLE_GRID)
    bins = (directions * (ANGLE_BINS / (2 * np.pi)) + 0.5).astype(np.intp)
    bins += (ANGLE_BINS + 1) * np.arange(len(blobs))
    votes = np.bincount(bins.ravel(), (sizes * _ANGLE_WEIGHTS).ravel(), (ANGLE_BINS + 1) * len(blobs))
    smooth = votes.reshape(len(blobs), -1) @ _SMOOTHING
    before, here, after = smooth[:, :-2], smooth[:, 1:-1], smooth[:, 2:]
    is_strong = here >= SECOND_ANGLE_FROM * here.max(axis=1, keepdims=True)
    peaks = rows, at = np.nonzero(is_strong & (here > before) & (here >= after))
    shifts = (before[peaks] - after[peaks]) / (before[peaks] + after[peaks] - 2 * here[peaks]) / 2
    return rows, ((at + shifts) % ANGLE_BINS * (2 * np.pi / ANGLE_BINS)).astype(np.float32)


def describe(octaves: list[Octave], blobs: Blobs, angles: Floats) -> Floats:
    """(N, 128) whole numbers: for each of 4 × 4 cells, row by row, eight directions anticlockwise."""
    sizes, directions = _gradients(octaves, blobs, angles, _DESCRIPTOR_GRID)
    # From 0 to 8. Each direction takes all of a gradient, less a share for every eighth of a turn between them.
    eighths = 8 - directions * (4 / np.pi)
    lost = np.empty((9, 16, len(blobs)), np.float32)
    for direction in range(9):
        apart = np.abs(eighths - direction)
        cv2.threshold(apart, 1, 1, cv2.THRESH_TRUNC, apart)
        apart *= sizes
        np.matmul(_CELL_WEIGHTS, apart, out=lost[direction])
    histograms = _CELL_WEIGHTS @ sizes - lost
    histograms[0] += histograms[8]
    values = histograms[:8].transpose(2, 1, 0).reshape(-1, 128)
    return np.rint(512 * unit(np.minimum(unit(values), LARGEST_VALUE)))


def _gradients(octaves: list[Octave], blobs: Blobs, angles: Floats, grid: _Grid) -> tuple[Floats, Floats]:
    """The (side², N) sizes and directions, on a grid turned by the angles. Outside the picture, sizes are zero."""
    samples = cv2.transpose(_sampled(octaves, blobs, angles, grid)).reshape(grid.side + 1, grid.side + 1, -1)
    falling, rising = samples[1:, 1:] - samples[:-1, :-1], samples[:-1, 1:] - samples[1:, :-1]
    across, down = (
        cv2.patchNaNs(it.reshape(-1, len(blobs)), 0) for it in (falling + rising, falling - rising)
    )
    sizes, directions = cv2.cartToPolar(across, down)
    return np.asarray(sizes, np.float32), np.asarray(directions, np.float32)


def _sampled(octaves: list[Octave], blobs: Blobs, angles: Floats, grid: _Grid) -> Floats:
    """(N, corners), each blob's from its own level."""
    cosines, sines = blobs.sigmas * np.cos(angles), blobs.sigmas * np.sin(angles)
    to_pixels = np.array([[cosines, -sines, blobs.centres[:, 0]], [sines, cosines, blobs.centres[:, 1]]]).mT
    levels = np.rint(blobs.levels).astype(np.intp)
    samples = np.empty((len(blobs), grid.corners.shape[1]), np.float32)
    for level in set(levels.tolist()):
        octave = next(it for it in reversed(octaves) if it.first_level <= level)
        rows = np.flatnonzero(levels == level)
        xs, ys = to_pixels[:, rows] / octave.step @ grid.corners
        image = octave.images[level - octave.first_level]
        samples[rows] = cv2.remap(image, xs, ys, cv2.INTER_LINEAR, borderValue=np.nan)
    return samples


def _angle_weights() -> Floats:
    """(side², 1)."""
    along = np.exp(-np.square(_ANGLE_GRID.ticks / ANGLE_SPREAD) / 2)
    return np.outer(along, along).reshape(-1, 1)


def _smoothing() -> Floats:
    """From the bins, with the first again at their end, to smooth ones, with a neighbour more on either side."""
    apart = np.arange(ANGLE_BINS + 1)[:, None] - np.arange(-1, ANGLE_BINS + 1)
    return np.interp(np.minimum(apart % ANGLE_BINS, -apart % ANGLE_BINS), range(4), [6, 4, 1, 0])


def _cell_weights() -> Floats:
    """(16, side²): each point is shared between the nearest cells, and counts for less far from the blob."""
    in_cells = _DESCRIPTOR_GRID.ticks / CELL_SIDE
    shares = np.maximum(1 - np.abs(in_cells - np.arange(-1.5, 2)[:, None]), 0)
    along = shares * np.exp(-np.square(in_cells / 2) / 2)
    return np.kron(along, along).astype(np.float32)


_ANGLE_WEIGHTS, _SMOOTHING, _CELL_WEIGHTS = _angle_weights(), _smoothing(), _cell_weights()
