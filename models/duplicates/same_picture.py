"""Whether two pictures are one exposure: a copy, even one that was tilted or edited twice.

It starts from the detector of duplicates, `thumbnails.place`. A leak's original is not read, so in place of the
comparison at full size, all detail must agree to a small fraction of a pixel. Another view of the thing never does.
"""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from models.arrays import Bytes, Floats
from models.duplicates.alignment import Alignment
from models.duplicates.differences import is_print
from models.duplicates.placement import Placement, averaged, extent, size_of
from models.duplicates.thumbnails import Thumbnail, keypoint_matches, place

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
    """How well their detail agrees, up to 1, or None if they are two pictures."""
    for guess, colours in _guesses(a, b):
        if (
            (found := _refined(guess))
            and _is_one_exposure(found)
            and not _is_recoloured(a.pixels, colours, found)
        ):
            return float(np.median(found.squares.correlations))
    return None


def _guesses(a: Thumbnail, b: Thumbnail) -> Iterator[tuple[Alignment, Bytes]]:
    """Rough alignments, each with the colour pixels of its second picture: as a copy, and then at any tilt."""
    if placement := place(a, b):
        yield _placed(a, b, placement), placement.turn.apply(b.pixels)
    for match in keypoint_matches(a, b):
        affine = np.linalg.lstsq(np.column_stack([match.source, np.ones(match.inliers)]), match.target)[0]
        yield Alignment(a.levels, b.levels, np.vstack([affine.T, [0, 0, 1]]), FIRST_SIDE), b.pixels


def _placed(a: Thumbnail, b: Thumbnail, placement: Placement) -> Alignment:
    turned, box = placement.turn.apply(b.levels), placement.box
    scale, shift = extent(turned) / (extent(a.levels) * box.size), -box.corner * extent(turned) / box.size
    transform = np.vstack([np.column_stack([np.diag(scale), shift]), [0, 0, 1]])
    return Alignment(a.levels, turned, transform, FIRST_SIDE)


def _refined(alignment: Alignment) -> Alignment | None:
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


def _is_recoloured(a: Bytes, b: Bytes, alignment: Alignment) -> bool:
    laid, inside = replace(alignment, side=FIRST_SIDE).laid(b)
    first, second = _tints(averaged(a, size_of(laid)))[inside], _tints(laid)[inside]
    strengths = np.linalg.norm([first, second], axis=2)
    both = strengths.min(axis=0) > COLOURFUL
    return bool((first * second)[both].sum() < SAME_HUE * strengths.prod(axis=0)[both].sum())


def _tints(pixels: Bytes) -> Floats:
    """(H, W, 2): the colour differences, which are zero for grey."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[..., 1:].astype(np.float32) - 128
