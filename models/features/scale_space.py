"""SIFT's detector: blobs, as the extrema of differences of Gaussians (Lowe, IJCV 2004).

It covers the scales of OpenCV's SIFT, which doubles the picture to reach the finest. Here the first octave
holds twice as many levels instead, in a quarter of the pixels.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from models.arrays import Bytes, Floats, Ints, largest

LEVELS_AN_OCTAVE = 3
# In pixels: the blur of level 0, and that which a picture is taken to have already.
FIRST_SIGMA = 0.8
OWN_SIGMA = 0.25
# Blurs are cut off at so many sigmas. Wider is truer, and costs in step.
KERNEL_SIGMAS = 3.2
# In grey levels. It is low, so that dim and hazy pictures fill their quota too.
LEAST_CONTRAST = 1.7
# A blob this many times more curved one way than the other is an edge, along which it cannot be placed.
EDGE_RATIO = 10
# Most blobs that seem finer than this level are corners that fell between two pixels.
FINEST_LEVEL = 0.85
# Nothing is sought in so many pixels at an octave's edges.
BORDER = 3

# The level, row and column of a sample's 27 neighbours, itself among them.
_NEIGHBOURS = np.indices((3, 3, 3)).reshape(3, -1).T - 1


@dataclass(frozen=True)
class Octave:
    """`images` is (L, H, W), the levels from `first_level` on. They keep every `step`th pixel of the picture."""

    images: Floats
    first_level: int
    step: int


@dataclass(frozen=True)
class Blobs:
    """(N, 2) `centres` as x and y, where the first pixel's is zero, and (N,) fractional `levels`."""

    centres: Floats
    levels: Floats

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.centres[rows], self.levels[rows])

    @property
    def sigmas(self) -> Floats:
        return FIRST_SIGMA * np.exp2(self.levels / LEVELS_AN_OCTAVE)


def octaves_of(grey: Bytes) -> list[Octave]:
    """Of an (H, W) picture. There is at least one."""
    base = _blurred(grey.astype(np.float32), FIRST_SIGMA**2 - OWN_SIGMA**2)
    octaves = [_octave(base, 0, 2 * LEVELS_AN_OCTAVE, 1)]
    while min((last := octaves[-1]).images.shape[1:]) > 6 * BORDER:
        searched = len(last.images) - 3
        halved = last.images[searched, ::2, ::2]
        octaves.append(_octave(halved, last.first_level + searched, LEVELS_AN_OCTAVE, 2 * last.step))
    return octaves


def strongest_blobs(octaves: list[Octave], most: int) -> Blobs:
    """Strongest first."""
    found = [_extrema(octave) for octave in octaves]
    cubes, samples = (np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True))
    steps = np.repeat([it.step for it in octaves], [at.shape[1] for _, at in found])
    offsets, contrasts = _fitted(cubes.reshape(3, 3, 3, -1))
    levels, rows, columns = samples + offsets
    kept = np.flatnonzero((contrasts >= LEAST_CONTRAST) & (levels >= FINEST_LEVEL))
    kept = kept[largest(contrasts[kept], most)]
    centres = np.column_stack([columns[kept], rows[kept]]) * steps[kept, None]
    return Blobs(centres.astype(np.float32), levels[kept].astype(np.float32))


def _octave(base: Floats, first_level: int, searched: int, step: int) -> Octave:
    """A searched level needs the difference to the next, and a difference on either side: three levels more."""
    levels = first_level + np.arange(searched + 3)
    variances = np.square(FIRST_SIGMA * np.exp2(levels / LEVELS_AN_OCTAVE) / step)
    images = np.empty((len(levels), *base.shape), np.float32)
    images[0] = base
    for at, added in enumerate(np.diff(variances).tolist()):
        _blurred(images[at], added, images[at + 1])
    return Octave(images, first_level, step)


def _blurred(image: Floats, variance: float, out: Floats | None = None) -> Floats:
    sigma = variance**0.5
    side = 2 * round(KERNEL_SIGMAS * sigma) + 1
    return np.asarray(cv2.GaussianBlur(image, (side, side), sigma, dst=out), np.float32)


def _extrema(octave: Octave) -> tuple[Floats, Ints]:
    """The (27, N) differences about the samples that outdo their neighbours, and their (3, N) level, row and column."""
    images, (_, height, width) = octave.images, octave.images.shape
    strides = np.array([height * width, width, 1])
    rows = images.reshape(-1, width)
    sizes = cv2.absdiff(rows[height:], rows[:-height])
    around = cv2.dilate(sizes, np.ones((3, 3), np.uint8))
    # Fitting seldom adds a third to a sample's contrast.
    bar = np.maximum(around[height:-height], 0.75 * LEAST_CONTRAST)
    at = np.flatnonzero(sizes[height:-height] >= bar) + strides[0]
    at = at[sizes.take(at) >= np.maximum(around.take(at - strides[0]), around.take(at + strides[0]))]
    samples = np.array(np.unravel_index(at, images.shape))
    inside = ((samples[1:] >= BORDER) & (samples[1:] < [[height - BORDER], [width - BORDER]])).all(axis=0)
    neighbours = at[inside] + (_NEIGHBOURS @ strides)[:, None]
    cubes = images.take(neighbours + strides[0]) - images.take(neighbours)
    return cubes, samples[:, inside] + [[octave.first_level], [0], [0]]


def _fitted(cubes: Floats) -> tuple[Floats, Floats]:
    """The (3, N) offsets and (N,) contrasts of the peaks of quadratics through (3, 3, 3, N) samples.

    An edge has no contrast, and nor has a peak that lies outside its samples.
    """
    derivatives = _DERIVATIVES @ cubes.reshape(27, -1)
    gradient, hessian = derivatives[:3], derivatives[3:].reshape(3, 3, -1)
    # Cramer's rule, since numpy would solve the systems one by one.
    adjugate = np.cross(hessian[[1, 2, 0]], hessian[[2, 0, 1]], axis=1)
    scaled_offsets, determinant = -(adjugate * gradient).sum(axis=1), (adjugate[0] * hessian[0]).sum(axis=0)
    is_within = np.abs(scaled_offsets).max(axis=0) < np.abs(determinant)
    offsets = scaled_offsets / np.where(is_within, determinant, np.inf)
    is_round = np.square(hessian[1, 1] + hessian[2, 2]) * EDGE_RATIO < (EDGE_RATIO + 1) ** 2 * adjugate[0, 0]
    contrasts = np.abs(cubes[1, 1, 1] + (gradient * offsets).sum(axis=0) / 2)
    return offsets, contrasts * (is_within & is_round)


def _derivatives() -> Floats:
    """(12, 27): the central differences that give a cube's gradient, and then its Hessian."""
    by_order = np.array([[0, 1, 0], [-0.5, 0, 0.5], [1, -2, 1]], np.float32)
    axes = np.eye(3, dtype=int)
    orders = [*axes, *(one + other for one in axes for other in axes)]
    return np.array([np.einsum("i,j,k->ijk", *by_order[order]).ravel() for order in orders])


_DERIVATIVES = _derivatives()
