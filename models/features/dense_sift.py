"""RootSIFT descriptors of 16 × 16 patches on a regular grid, as the S3R paper extracts them."""

import cv2
import numpy as np

from models.arrays import Bytes, Floats
from models.jit import compiled

PATCH = 16
STEP = 6
BIN = PATCH // 4
ORIENTATIONS = 8
# Lowe's limit on one bin of a unit descriptor, which keeps a strong edge from drowning the rest.
CLIP = 0.2
# A patch whose mean gradient (grey levels a pixel) is under this gets a shorter descriptor, so that sky and
# walls fall on a few words of their own instead of on amplified noise.
FAINT = 6.0

# Bin centres of overlapping patches coincide on a lattice this many pixels apart, so each is summed once.
_LATTICE = 2
# The share of each of the 2 × BIN pixels around a bin's centre, along one axis.
_TENT = (1 - np.abs(np.arange(2 * BIN) - BIN + 0.5) / BIN).astype(np.float32) / BIN


def dense_sift(grey: Bytes) -> tuple[Floats, Floats]:
    """The (N, 128) descriptors of an (H, W) picture and the (N, 2) centres of their patches, as x and y.

    A descriptor runs over rows, columns and orientations. A picture smaller than a patch has none.
    """
    rows, columns = (max((side - PATCH) // STEP + 1, 0) for side in grey.shape)
    y, x = np.indices((rows, columns), np.float32).reshape(2, -1) * STEP + PATCH / 2
    descriptors = np.empty((rows, columns, 128), np.float32)
    if descriptors.size:
        _describe(_histograms(*gradients(grey)), descriptors)
    return descriptors.reshape(-1, 128), np.stack([x, y], axis=1)


def gradients(grey: Bytes) -> tuple[Floats, Floats]:
    """The (H, W) magnitudes and angles (radians) of the gradient. A blur first loses telling texture."""
    dx = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    dy = cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1, scale=0.5)
    magnitudes, angles = cv2.cartToPolar(dx, dy)
    return np.asarray(magnitudes, np.float32), np.asarray(angles, np.float32)


@compiled
def _histograms(magnitudes: Floats, angles: Floats) -> Floats:
    """The orientation histogram of the bin that starts at each lattice point: (rows, columns × 8)."""
    height, width = magnitudes.shape
    rows, columns = (height - BIN) // _LATTICE + 1, (width - BIN) // _LATTICE + 1
    margin = BIN // 2  # how far a tent reaches past its bin
    histograms = np.zeros((rows, columns * ORIENTATIONS), np.float32)
    pixels = np.empty((width + 2 * margin, ORIENTATIONS), np.float32)
    across = np.empty(columns * ORIENTATIONS, np.float32)
    for y in range(height):
        pixels[:] = 0
        for x in range(width):
            turn = angles[y, x] * np.float32(ORIENTATIONS / (2 * np.pi))
            lower = int(turn)
            upper_share = magnitudes[y, x] * (turn - np.float32(lower))
            pixels[x + margin, lower % ORIENTATIONS] = magnitudes[y, x] - upper_share
            pixels[x + margin, (lower + 1) % ORIENTATIONS] = upper_share
        for column in range(columns):
            for orientation in range(ORIENTATIONS):
                total = np.float32(0)
                for tap in range(2 * BIN):
                    total += _TENT[tap] * pixels[column * _LATTICE + tap, orientation]
                across[column * ORIENTATIONS + orientation] = total
        for tap in range(2 * BIN):
            row, between = divmod(y + margin - tap, _LATTICE)
            if between == 0 and 0 <= row < rows:
                target, share = histograms[row], _TENT[tap]
                for entry in range(len(across)):
                    target[entry] += share * across[entry]
    return histograms


@compiled
def _describe(histograms: Floats, descriptors: Floats) -> None:
    for row in range(descriptors.shape[0]):
        for column in range(descriptors.shape[1]):
            descriptor = descriptors[row, column]
            for cell in range(16):
                source = histograms[(row * STEP + cell // 4 * BIN) // _LATTICE]
                start = (column * STEP + cell % 4 * BIN) // _LATTICE * ORIENTATIONS
                for orientation in range(ORIENTATIONS):
                    descriptor[cell * ORIENTATIONS + orientation] = source[np.uint64(start + orientation)]
            _normalise(descriptor)


@compiled
def _normalise(descriptor: Floats) -> None:
    """Clip as SIFT does, then take RootSIFT's root of each bin's share."""
    total = squares = clipped = np.float32(0)
    for entry in range(128):
        total += descriptor[entry]
        squares += descriptor[entry] * descriptor[entry]
    limit = np.float32(CLIP) * np.sqrt(squares)
    for entry in range(128):
        descriptor[entry] = min(descriptor[entry], limit)
        clipped += descriptor[entry]
    strength = min(float(total) / 16 / FAINT, 1)
    scale = np.float32(strength / max(float(clipped), 1e-12))
    for entry in range(128):
        descriptor[entry] = np.sqrt(descriptor[entry] * scale)
