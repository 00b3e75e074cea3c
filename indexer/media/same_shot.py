"""Whether a RAW file or a Live Photo's clip was taken with the still of its name."""

from datetime import UTC, datetime
from typing import BinaryIO

import numpy as np
from PIL import Image

from indexer.media import MediaError, OverBudget, read_annotations, read_media
from indexer.media.formats import HEAD_BYTES, VIDEO_FORMATS, format_of
from models.arrays import Bytes, Floats

# A Live Photo's clip lasts three seconds and begins before its still. A longer video is worth finding by itself.
LONGEST_CLIP_S = 6
MOST_SECONDS_APART = 3
# The correlation of two pictures' edges: lower would hide another photo, higher would part more true pairs.
LEAST_LIKENESS = 0.7
# Stabilising crops a clip, and correcting the lens crops a JPEG.
ZOOMS = (1, 1.07, 1.15, 1.25)
SIDE = 128
SKETCH_SIDE = 16
# A pair that needs more pixels than this to decode is judged by its time alone.
PIXEL_BUDGET = 128_000_000


def is_same_shot(still: BinaryIO, companion: BinaryIO) -> bool:
    """Whether their times of capture, or else their pictures, agree. A damaged still never hides its companion."""
    try:
        companion.seek(0)
        if (format_ := format_of(companion.read(HEAD_BYTES))) in VIDEO_FORMATS:
            from indexer.media.video import length_s

            if not 0 < length_s(companion, format_) <= LONGEST_CLIP_S:
                return False
        times_agree = _times_agree(read_annotations(still).taken_at, read_annotations(companion).taken_at)
        try:
            pixels = read_media(still, SIDE, pixel_budget=PIXEL_BUDGET).pictures[0].pixels
            return times_agree or any(
                likeness(pixels, picture.pixels) >= LEAST_LIKENESS
                for picture in read_media(companion, SIDE, pixel_budget=PIXEL_BUDGET).pictures
            )
        except OverBudget:
            return times_agree
    except MediaError:
        return False


def likeness(one: Bytes, other: Bytes) -> float:
    """Up to 1 for two (H, W, 3) pictures that share their centre, whatever their tone and their shape."""
    shape = one.shape[1] / one.shape[0], other.shape[1] / other.shape[0]
    return max(
        float(_edges(near, aspect, 1) @ _edges(far, aspect, zoom))
        for near, far, aspect in ((one, other, shape[0]), (other, one, shape[1]))
        for zoom in ZOOMS
    )


def _times_agree(one: str | None, other: str | None) -> bool:
    if not one or not other or "T00:00:00" in one:  # a bare date, or a clock that was never set
        return False
    first, second = datetime.fromisoformat(one), datetime.fromisoformat(other)
    # A time without an offset is in the other's zone or, as most videos have it, in UTC.
    for zone in first.tzinfo or second.tzinfo or UTC, UTC:
        gap = first.replace(tzinfo=first.tzinfo or zone) - second.replace(tzinfo=second.tzinfo or zone)
        if abs(gap.total_seconds()) <= MOST_SECONDS_APART:
            return True
    return False


def _edges(pixels: Bytes, aspect: float, zoom: float) -> Floats:
    """A unit vector of the steps in brightness across the middle of the picture; zero if it is blank."""
    image = Image.fromarray(pixels).convert("L")
    width, height = (
        min(image.width, image.height * aspect) / zoom,
        min(image.height, image.width / aspect) / zoom,
    )
    left, top = (image.width - width) / 2, (image.height - height) / 2
    box = left, top, image.width - left, image.height - top
    sketch = np.asarray(image.resize((SKETCH_SIDE,) * 2, Image.Resampling.BILINEAR, box), np.float32)
    # Less its mean along the edge, so that a horizon alone does not make two photos alike.
    steps = [np.diff(it, axis=0) for it in (sketch, sketch.T)]
    edges = np.concatenate([(it - it.mean(axis=1, keepdims=True)).ravel() for it in steps])
    unit: Floats = edges / max(float(np.linalg.norm(edges)), 1)
    return unit
