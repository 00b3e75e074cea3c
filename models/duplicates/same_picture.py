"""Whether two pictures are one exposure, though it was mirrored, turned a little, cropped, greyed or brightened.

Geometry alone also matches another view of the same thing. But only one exposure can be laid over the other
by an affine transform so that all its detail agrees to a small fraction of a pixel.
"""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from models.arrays import Bytes, Floats
from models.duplicates.alignment import Alignment
from models.duplicates.differences import is_print
from models.duplicates.placement import averaged, extent, size_of
from models.duplicates.thumbnails import FEWEST_MATCHES, Thumbnail
from models.matching.verification import verify, verify_mirrored

# The longest sides, in pixels, at which an alignment is guessed, and then refined in turn.
FIRST_SIDE, SIDES = 48, (110, 110, 320, 320)
# It is given up once the median square correlates less than this. Lower costs time.
HOPELESS = 0.4
# With fewer squares of detail, two skies or two blank walls would pass.
FEWEST_SQUARES = 10
# The median square must correlate so well, and all but this share of them, which a caption may cover, so well.
USUAL_CORRELATION = 0.9
COVERED, LEAST_CORRELATION = 0.15, 0.7
# In print, one changed line makes another document.
COVERED_IN_PRINT = 0.005
# The shift and the bend that may remain, in pixels. Hand-held shots of a distant view come down to little more.
MOST_SHIFT, MOST_BEND = 0.125, 0.057
# Where each picture has more than this share that the other lacks, a camera has more likely panned. Two crops
# of one picture must then agree more closely, and have this share of one of them in common.
OVERHANG, MOST_SHIFT_OF_CROPS, MOST_OVERHANG = 0.004, 0.04, 0.5
# Colours of this strength, in levels, must point the same way to this cosine: a red shirt is no blue one.
COLOURFUL, SAME_HUE = 8, 0.5


def same_picture(a: Thumbnail, b: Thumbnail) -> float | None:
    """If they are, how well their detail agrees, up to 1."""
    for guess in _guesses(a, b):
        if (found := _settled(guess)) and _is_one_exposure(found) and not _is_recoloured(a, b, found):
            return float(np.median(found.squares.correlations))
    return None


def _guesses(a: Thumbnail, b: Thumbnail) -> Iterator[Alignment]:
    """By keypoints, and then whole against whole, which serves where those are few."""
    for match in (verify, verify_mirrored):
        if (found := match(a.keypoints, b.keypoints)) and found.inliers >= FEWEST_MATCHES:
            affine = np.linalg.lstsq(np.column_stack([found.source, np.ones(found.inliers)]), found.target)[0]
            yield Alignment(a.levels, b.levels, np.vstack([affine.T, [0, 0, 1]]), FIRST_SIDE)
    (width, _), (across, down) = extent(b.levels), extent(b.levels) / extent(a.levels)
    for whole in np.diag([across, down, 1]), np.array([[-across, 0, width], [0, down, 0], [0, 0, 1]]):
        if pulled_in := Alignment(a.levels, b.levels, whole, FIRST_SIDE).pulled_in():
            yield pulled_in


def _settled(alignment: Alignment) -> Alignment | None:
    for side in SIDES:
        alignment = replace(alignment, side=side)
        correlations = alignment.squares.correlations
        if len(correlations) < 2 or np.median(correlations) < HOPELESS:
            return None
        alignment = alignment.refined()
    return alignment


def _is_one_exposure(alignment: Alignment) -> bool:
    correlations = alignment.squares.correlations
    if len(correlations) < FEWEST_SQUARES or np.median(correlations) < USUAL_CORRELATION:
        return False
    if (shift := alignment.squares.shift) > MOST_SHIFT or alignment.squares.bend > MOST_BEND:
        return False
    covered = COVERED_IN_PRINT if is_print(alignment.a) and is_print(alignment.b) else COVERED
    if (correlations < LEAST_CORRELATION).mean() > covered:
        return False
    overhang = min(alignment.overhang(), alignment.inverse().overhang())
    return overhang <= (MOST_OVERHANG if shift <= MOST_SHIFT_OF_CROPS else OVERHANG)


def _is_recoloured(a: Thumbnail, b: Thumbnail, alignment: Alignment) -> bool:
    laid, inside = replace(alignment, side=FIRST_SIDE).laid(b.pixels)
    first, second = _tints(averaged(a.pixels, size_of(laid)))[inside], _tints(laid)[inside]
    strengths = np.linalg.norm([first, second], axis=2)
    both = strengths.min(axis=0) > COLOURFUL
    return bool((first * second)[both].sum() < SAME_HUE * strengths.prod(axis=0)[both].sum())


def _tints(pixels: Bytes) -> Floats:
    """(H, W, 2): the colour differences, which are zero for grey."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[..., 1:].astype(np.float32) - 128
