"""From a decoded frame to an upright sRGB picture with square pixels."""

from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from indexer.media.gamut import coded_to_srgb
from indexer.media.picture import Picture, View, check_size, scaled
from indexer.media.render import render, turned
from models.arrays import Bytes

# By the signs of the display matrix's a, b, c and d.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


def picture_of(frame: av.VideoFrame, pixel_shape: Fraction, view: View) -> Picture:
    stored = max(1, round(frame.width * pixel_shape)), frame.height
    check_size(stored)
    orientation = _orientation(frame)
    width, height = scaled(stored, view.scale(turned(stored, orientation)))
    picture = render(Image.fromarray(shrunk(frame, width, height)), stored, orientation, view)
    pixels = coded_to_srgb(picture.pixels, frame.color_primaries, frame.color_trc)
    return replace(picture, pixels=pixels)


def shrunk(frame: av.VideoFrame, width: int, height: int) -> Bytes:
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA", threads=1)
    return np.asarray(pixels, np.uint8)


def _orientation(frame: av.VideoFrame) -> int:
    """The EXIF orientation that the display matrix amounts to; `frame.rotation` would miss a mirroring."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    a, b, c, d = (np.sign(corner) * (abs(corner) > abs(corner).max() / 8)).astype(int).tolist()
    return _ORIENTATIONS.get((a, b, c, d), 1)
