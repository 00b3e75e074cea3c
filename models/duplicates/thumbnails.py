"""The first stage of finding a copy: where, by their thumbnails, one picture lies in another."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from PIL import Image

from models.arrays import Bytes, Floats
from models.duplicates.differences import SHORTEST_SIDE, Difference, difference, is_print
from models.duplicates.placement import (
    SAME_EDGE,
    TURNS,
    WHOLE,
    Placement,
    Rect,
    Turn,
    averaged,
    blurred,
    extent,
    overlay,
    refine,
    size_of,
)
from models.features.keypoints import Keypoints
from models.matching.verification import Geometry, verify, verify_mirrored

# Matches that a turn, a scale and a shift alone must carry to within so many longest sides of their place.
FEWEST_MATCHES = 5
ALIGNED_WITHIN = 0.006
# Spectra that correlate this well are worth laying over each other. Lower finds larger captions, and costs time.
SPECTRA_ALIKE = 0.9
# Pictures that resemble each other less are not aligned, which takes ten times as long.
LEAST_RESEMBLANCE = 0.93
# A row or column belongs to a frame while it keeps within so many levels of the outermost.
FRAME_WITHIN = 14
# Thumbnails have been compressed once more than their originals, so they may differ by so many times as much.
LEEWAY = 1.8

# What a mirror does to each of the eight lowest frequencies.
_MIRRORED = np.array([1, -1] * 4, np.float32)


@dataclass(frozen=True)
class Spectrum:
    """The (8, 8) lowest DCT `coefficients` of a `box` of a picture, without their mean and of unit length."""

    box: Rect
    coefficients: Floats

    @cached_property
    def turned(self) -> Floats:
        """(8, 64): the coefficients after each of TURNS."""
        across = (
            np.stack([self.coefficients, self.coefficients.T])[:, None]
            * np.stack([np.ones(8), _MIRRORED])[:, None]
        )
        return np.stack([across, across * _MIRRORED[:, None]], axis=2).reshape(8, 64)


@dataclass(frozen=True)
class Thumbnail:
    """A picture's thumbnail as a JPEG, and its keypoints. Most are never compared, so colour is decoded late."""

    jpeg: bytes
    keypoints: Keypoints
    levels: Bytes

    @classmethod
    def of(cls, jpeg: bytes, keypoints: Keypoints) -> Self:
        thumbnail = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
        thumbnail.draft("L", None)
        return cls(jpeg, keypoints, np.asarray(thumbnail))

    @cached_property
    def pixels(self) -> Bytes:
        return np.asarray(Image.open(io.BytesIO(self.jpeg), formats=["JPEG"]))

    @cached_property
    def spectra(self) -> list[Spectrum]:
        """The spectrum of the whole, and of what lies within its frame if it has one."""
        (top, bottom), (left, right) = _unframed(self.levels), _unframed(self.levels.T)
        found, inner = [Spectrum(WHOLE, _low_frequencies(self.levels))], self.levels[top:bottom, left:right]
        if inner.size < self.levels.size and min(inner.shape) >= SHORTEST_SIDE:
            size = size_of(self.levels)
            found.append(
                Spectrum(Rect(np.array([left, top]) / size, size_of(inner) / size), _low_frequencies(inner))
            )
        return found


def place(a: Thumbnail, b: Thumbnail) -> Placement | None:
    """Where `b` lies in `a`, if as far as thumbnails show one is a copy or an edit of the other, or of a part of it."""
    captioned = None
    for guess in _guesses(a, b):
        for box in _boxes(a.levels, guess.turn.apply(b.levels), guess.box):
            if found := difference(*overlay(a.pixels, guess.turn.apply(b.pixels), box), LEEWAY):
                if found.edit != "caption":
                    return Placement(guess.turn, box)
                captioned = captioned or Placement(guess.turn, box)  # or else it is a little out of place
    return captioned


def keypoint_matches(a: Thumbnail, b: Thumbnail) -> Iterator[Geometry]:
    """The verified matches from `a` to `b`, first as they are and then in a mirror."""
    for match in (verify, verify_mirrored):
        if (found := match(a.keypoints, b.keypoints)) and found.inliers >= FEWEST_MATCHES:
            yield found


def is_plain_copy(a: Thumbnail, b: Thumbnail) -> bool:
    """Whether both show all of one unedited photo. Never for print, whose words thumbnails do not show."""
    found = None if is_print(a.levels) else place(a, b)
    if not found or not (found.box.is_inside() and found.box.inverse().is_inside()):
        return False
    return difference(*overlay(a.pixels, found.turn.apply(b.pixels), found.box)) == Difference()


def _boxes(a: Bytes, b: Bytes, guess: Rect) -> Iterator[Rect]:
    if not guess.is_nested(4 * SAME_EDGE) or _resemblance(a, b, guess) < LEAST_RESEMBLANCE:
        return
    if guess is WHOLE:
        yield guess
    if (box := refine(a, b, guess)) is not guess and box.is_nested():
        yield box


def _resemblance(a: Bytes, b: Bytes, box: Rect) -> float:
    """From -1 to 1: how far their coarse detail runs the same way. A quick test that rejects most other pictures."""
    details = []
    for levels, part in ((a, box), (b, box.inverse())):
        (left, top), (right, bottom) = part.edges(levels).round().astype(int)
        if min(right - left, bottom - top) < SHORTEST_SIDE:
            return -1
        # Halving is quick, and so is sampling; other reductions are not.
        small = np.asarray(cv2.pyrDown(cv2.resize(levels[top:bottom, left:right], (128, 128))), np.uint8)
        details.append(blurred(small, 0.7) - blurred(small, 2))
    weights = (np.minimum(*np.abs(details)) - 0.5).clip(0)  # less is the noise of rounding
    agreeing, whole = (
        it.reshape(8, -1).sum(axis=1) + 1 for it in (weights * np.sign(np.prod(details, 0)), weights)
    )
    return float(np.sort(agreeing / whole)[3])  # by bands, of which a caption may spoil three


def _guesses(a: Thumbnail, b: Thumbnail) -> Iterator[Placement]:
    for own in a.spectra:
        for theirs in b.spectra:
            likeness = theirs.turned @ own.coefficients.ravel()
            likeness[0] += 0.002  # a symmetrical picture has not been turned
            if likeness.max() > SPECTRA_ALIKE:
                turn = TURNS[likeness.argmax()]
                is_whole = own.box is WHOLE and theirs.box is WHOLE
                yield Placement(
                    turn, WHOLE if is_whole else theirs.box.turned(turn).inverse().within(own.box)
                )
    for match in keypoint_matches(b, a):
        if placement := _axis_aligned(match, a, b):
            yield placement


def _axis_aligned(found: Geometry, a: Thumbnail, b: Thumbnail) -> Placement | None:
    """Where matches put `b` in `a`, unless it is tilted or seen from elsewhere."""
    transposed = bool(abs(found.transform[0, 1]) > abs(found.transform[0, 0]))
    order = slice(None, None, -1 if transposed else 1)
    sources, kept = found.source[:, order], np.ones(found.inliers, bool)
    for tolerance in (2 * ALIGNED_WITHIN, ALIGNED_WITHIN):
        source, target = sources[kept], found.target[kept]
        spread = source - source.mean(axis=0)
        scale = (spread * target).sum(axis=0) / np.maximum(np.square(spread).sum(axis=0), 1e-9)
        shift = target.mean(axis=0) - scale * source.mean(axis=0)
        errors = np.abs(scale * sources + shift - found.target).max(axis=1)
        kept = errors < tolerance * max(1, np.abs(scale).max())
        if kept.sum() < max(FEWEST_MATCHES, found.inliers / 2) or not scale.all():
            return None
    extent_a, extent_b = extent(a.levels), extent(b.levels)
    span = scale * extent_b[order]
    box = Rect((shift + np.minimum(span, 0)) / extent_a, np.abs(span) / extent_a)
    return Placement(Turn(transposed, bool(scale[0] < 0), bool(scale[1] < 0)), box)


def _low_frequencies(levels: Bytes) -> Floats:
    coefficients = cv2.dct(averaged(levels, (32, 32)).astype(np.float32))[:8, :8]
    coefficients[0, 0] = 0
    return np.asarray(coefficients / (np.linalg.norm(coefficients) + 1e-6), np.float32)


def _unframed(levels: Bytes) -> tuple[int, int]:
    """The first row within the frame and the row after its last. A frame has one tone on opposite sides."""
    tone = int(levels[0, 0])
    if np.ptp(np.r_[levels[0], levels[-1]]) > FRAME_WITHIN:
        return 0, len(levels)
    inside = np.flatnonzero(np.abs(levels.astype(np.int16) - tone).mean(axis=1) > FRAME_WITHIN / 3)
    return (int(inside[0]), int(inside[-1]) + 1) if len(inside) else (0, len(levels))
