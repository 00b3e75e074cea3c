"""From decoded pixels to a Picture: crop and shrink first, so that the other steps have little to do."""

import io
import math
from collections.abc import Callable

import numpy as np
from PIL import Image

from indexer.media.colour import eight_bit_converter, to_srgb
from indexer.media.picture import Picture, Size, View, scaled
from models.arrays import Bytes

# A large image is converted this many pixels at a time, so that it is never held twice.
BAND_PIXELS = 4_000_000
# From this size up, a picture is averaged in squares as it is decoded, and then filtered finely.
LARGE_PIXELS = 4_000_000
# The averaging stops at this multiple of the size needed. Less would blur.
LEAST_MARGIN = 1.5

_Edges = tuple[float, float, float, float]  # left, top, right, bottom

# By EXIF orientation. From 5 up, width and height change places.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def turned(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation >= 5 else size


def is_large(size: Size) -> bool:
    return math.prod(size) >= LARGE_PIXELS


def shrink_factor(stored: Size, orientation: int, view: View) -> int:
    """The power of two by which a decoder may shrink the picture before `render` has it."""
    most = 1 / (LEAST_MARGIN * view.scale(turned(stored, orientation)))
    return 1 << max(0, math.floor(math.log2(most))) if is_large(stored) else 1


def render(
    image: Image.Image,
    stored: Size,
    orientation: int,
    view: View,
    extent: tuple[float, float] | None = None,
    finely: bool = False,
) -> Picture:
    """The view of an original whose size, before it is turned upright, is `stored`.

    `image` may be a smaller copy. The original covers all of it, or `extent` where the rest is padding.
    It is shrunk `finely` where the finer filter's few milliseconds are little beside those of decoding.
    """
    upright = turned(stored, orientation)
    left, top, right, bottom = _stored_box(view.box(upright), upright, orientation)
    across, down = extent or image.size
    box = (
        left * across / stored[0],
        top * down / stored[1],
        right * across / stored[0],
        bottom * down / stored[1],
    )
    size = scaled((right - left, bottom - top), min(view.scale(upright), max(across, down) / max(stored)))
    small = to_srgb(_shrink(image, box, size, finely), image.info.get("icc_profile"))
    if orientation in _TURNS:
        small = small.transpose(_TURNS[orientation])
    return Picture(np.array(small), *upright)


def to_jpeg(pixels: Bytes, side: int, quality: int = 80) -> bytes:
    """The (H, W, 3) pixels as a JPEG without metadata, no longer than `side`."""
    image = Image.fromarray(pixels)
    jpeg = io.BytesIO()
    size = scaled(image.size, min(1, side / max(image.size)))
    _shrink(image, (0, 0, *image.size), size).save(jpeg, "JPEG", quality=quality)
    return jpeg.getvalue()


def _stored_box(box: _Edges, upright: Size, orientation: int) -> _Edges:
    left, top, right, bottom = box
    if orientation in (2, 3, 6, 7):
        left, right = upright[0] - right, upright[0] - left
    if orientation in (3, 4, 7, 8):
        top, bottom = upright[1] - bottom, upright[1] - top
    return (top, left, bottom, right) if orientation >= 5 else (left, top, right, bottom)


def _shrink(image: Image.Image, box: _Edges, size: Size, finely: bool = False) -> Image.Image:
    """The `box` of `image` at `size`, in 8-bit channels."""
    if convert := eight_bit_converter(image):
        image, box = _convert_in_bands(image, box, size, convert)
    is_whole = box[:2] == (0, 0) and box[2] > image.width - 1 and box[3] > image.height - 1
    if is_whole and size == image.size:
        return image
    if is_whole and not finely and image.mode in ("RGB", "L") and max(image.size) <= 2 * max(size):
        import cv2

        # Down to half size, bilinear sampling still draws on every pixel, and is five times as fast.
        return Image.fromarray(cv2.resize(np.asarray(image), size, interpolation=cv2.INTER_LINEAR))
    return image.resize(size, Image.Resampling.HAMMING, box, reducing_gap=2)


def _convert_in_bands(
    image: Image.Image, box: _Edges, size: Size, convert: Callable[[Image.Image], Image.Image]
) -> tuple[Image.Image, _Edges]:
    """Convert `image`, reducing it by a whole factor on the way; also gives where `box` then lies."""
    factor = max(1, int(max(box[2] - box[0], box[3] - box[1]) / max(size) / 2))
    rows = factor * max(1, BAND_PIXELS // (image.width * factor))
    mode = convert(image.crop((0, 0, 1, 1))).mode
    reduced = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        reduced.paste(convert(band).reduce(factor), (0, top // factor))
    return reduced, (box[0] / factor, box[1] / factor, box[2] / factor, box[3] / factor)
