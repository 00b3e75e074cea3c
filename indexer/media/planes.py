"""From a frame's planes of luma and chroma to a small RGB picture. FFmpeg's own scaler takes five times as long."""

from functools import lru_cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray
from PIL import Image

from indexer.media.heif_items import ColourCodes
from indexer.media.picture import Size

# The shares of red and of blue in luma, by ITU-T H.273's code for the matrix.
_BT601, _BT709, _BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
_SHARES = {1: _BT709, 2: _BT601, 5: _BT601, 6: _BT601, 9: _BT2020}


def shrunk_rgb(frame: av.VideoFrame, factor: int, codes: ColourCodes | None) -> Image.Image:
    """`factor` is a power of two. A container's `codes` overrule the frame's own.

    Raises ValueError if the frame is damaged, or its colours are coded in a rare way.
    """
    matrix = codes.matrix if codes else frame.colorspace
    is_full_range = codes.is_full_range if codes else frame.color_range == ColorRange.JPEG
    bits, size = frame.format.components[0].bits, (frame.width // factor, frame.height // factor)
    if frame.is_corrupt or matrix not in _SHARES or len(frame.planes) != 3 or not min(size):
        raise ValueError("The frame is left to another library.")
    planes = [_shrunk(_samples(plane, bits), size) for plane in frame.planes]
    rgb = cv2.transform(cv2.merge(planes), _conversion(matrix, is_full_range, bits))
    return Image.fromarray(rgb if bits == 8 else rgb.clip(0, 255).astype(np.uint8))


def _samples(plane: av.video.plane.VideoPlane, bits: int) -> NDArray[Any]:
    samples = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else np.uint16)
    return samples.reshape(plane.height, -1)[:, : plane.width]


def _shrunk(samples: NDArray[Any], size: Size) -> NDArray[Any]:
    """By halves, for which OpenCV has its quickest code."""
    while (half := (samples.shape[1] // 2, samples.shape[0] // 2))[0] >= size[0] and half[1] >= size[1]:
        samples = cv2.resize(samples[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA)
    return cv2.resize(samples, size, interpolation=cv2.INTER_AREA)


@lru_cache(16)
def _conversion(matrix: int, is_full_range: bool, bits: int) -> NDArray[np.float64]:
    """(3, 4): from Y, Cb, Cr and 1 to red, green and blue of eight bits."""
    red, blue = _SHARES[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    coding = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    step = 2 ** (bits - 8)
    spans = np.full(3, 2**bits - 1) if is_full_range else np.array([219, 224, 224]) * step
    zeros = np.array([0 if is_full_range else 16, 128, 128]) * step
    decoding = 255 * np.linalg.inv(coding) / spans
    return np.column_stack([decoding, -decoding @ zeros])
