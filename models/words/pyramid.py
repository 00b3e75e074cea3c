"""The S3R paper's image vector: dense SIFT, coded by LLC, max-pooled over a three-level pyramid."""

import cv2
import numpy as np

from models.arrays import Bytes, Floats, unit
from models.features.dense_sift import PATCH, dense_sift
from models.words.codebook import Codebook
from models.words.coding import Codes, llc
from models.words.pooling import GRIDS, pyramid

# The papers' pictures are about 300 × 250. Patches cover the same share of a larger one once it is shrunk.
MOST_PIXELS = 300 * 300

_CELL_WEIGHTS = np.array([[grid**-0.5] for grid in GRIDS for _ in range(grid**2)], np.float32)


def pyramid_vector(pixels: Bytes, codebook: Codebook) -> Floats:
    """An (H, W, 3) RGB picture as a (21·K,) vector of unit length."""
    descriptors, positions = dense_points(small_grey(pixels))
    return pooled_vector(llc(descriptors, codebook), positions)


def pooled_vector(codes: Codes, positions: Floats) -> Floats:
    """The roots of the pyramid's maxima, as one unit vector. Fine cells, being many, weigh less each."""
    return unit((np.sqrt(pyramid(codes, positions)) * _CELL_WEIGHTS).ravel())


def dense_descriptors(pixels: Bytes) -> Floats:
    """The (N, 128) descriptors that `pyramid_vector` codes, to train a codebook on. There is at least one."""
    return dense_sift(small_grey(pixels))[0]


def dense_points(grey: Bytes) -> tuple[Floats, Floats]:
    """Dense SIFT, with its (N, 2) positions as fractions of the picture's width and height."""
    descriptors, positions = dense_sift(grey)
    positions /= grey.shape[::-1]
    return descriptors, positions


def small_grey(pixels: Bytes) -> Bytes:
    """An (H, W, 3) RGB picture in grey, shrunk to the papers' size, and stretched if it holds no patch."""
    height, width = pixels.shape[:2]
    scale = min((MOST_PIXELS / (height * width)) ** 0.5, 1)
    size = [max(round(side * scale), PATCH) for side in (width, height)]
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    return np.asarray(grey, np.uint8)
