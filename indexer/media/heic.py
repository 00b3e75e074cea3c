"""A short cut for a large HEIC: FFmpeg decodes its tiles, and they are shrunk before their colours are converted.

That is twice as quick as libheif, which still reads whatever is unusual or damaged.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray
from PIL import Image

from indexer.media.heif_items import ColourCodes, Items
from indexer.media.picture import Size

# As many as libheif uses. A query's tiles are then decoded on several cores.
THREADS = 4

_QUARTER_TURNS = {1: Image.Transpose.ROTATE_90, 2: Image.Transpose.ROTATE_180, 3: Image.Transpose.ROTATE_270}
_MIRRORINGS = Image.Transpose.FLIP_TOP_BOTTOM, Image.Transpose.FLIP_LEFT_RIGHT
# The shares of red and of blue in luma, by ITU-T H.273's code for the matrix.
_BT601, _BT709, _BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
_SHARES = {1: _BT709, 2: _BT601, 5: _BT601, 6: _BT601, 9: _BT2020}


def shrunk_heic(items: Items, upright: Size, factor: int) -> Image.Image | None:
    """The primary picture, upright, or None where libheif must read it. `upright` is its size by libheif."""
    edits = items.properties(items.primary, b"irot", b"imir", b"clap")
    if any(kind == b"clap" for kind, _ in edits):
        return None
    with suppress(av.FFmpegError, ValueError, IndexError):
        turns = sum(body[0] for kind, body in edits if kind == b"irot")
        image = _mosaic(items, upright[::-1] if turns % 2 else upright, factor)
        for kind, body in edits:
            if kind == b"imir":
                image = image.transpose(_MIRRORINGS[body[0] & 1])
            elif body[0] & 3:
                image = image.transpose(_QUARTER_TURNS[body[0] & 3])
        return image
    return None


def _mosaic(items: Items, size: Size, factor: int) -> Image.Image:
    """Raises ValueError unless the picture is one HEVC frame, or a grid of them that are coded alike."""
    is_grid = items.kind(items.primary) == b"grid"
    tiles = items.sources(items.primary) if is_grid else [items.primary]
    [((_, configuration),)] = {tuple(items.properties(tile, b"hvcC")) for tile in tiles}
    [((_, extent),)] = {tuple(items.properties(tile, b"ispe")) for tile in tiles}
    width, height = int.from_bytes(extent[4:8]), int.from_bytes(extent[8:12])
    rows, columns = (count + 1 for count in items.data(items.primary)[2:4]) if is_grid else (1, 1)
    covers = min(width, height) and (columns, rows) == (
        math.ceil(size[0] / width),
        math.ceil(size[1] / height),
    )
    if not covers or len(tiles) != rows * columns or (is_grid and (width % factor or height % factor)):
        raise ValueError("The tiles do not fit the picture, or cannot be shrunk one by one.")

    decoder = _decoder((width, height))
    decoder.extradata, decoder.thread_type = configuration, "FRAME" if is_grid else "SLICE"
    codes = items.colour_codes(tiles[0]) or items.colour_codes(items.primary)
    mosaic = Image.new("RGB", (size[0] // factor, size[1] // factor))
    for place, frame in zip(range(len(tiles)), _frames(decoder, map(items.data, tiles)), strict=True):
        if (frame.pts, frame.width, frame.height) != (place, width, height):
            raise ValueError("A tile is not as the tables say.")
        row, column = divmod(place, columns)
        mosaic.paste(_shrunk_rgb(frame, factor, codes), (column * width // factor, row * height // factor))
    return mosaic


def _decoder(size: Size) -> av.VideoCodecContext:
    decoder = av.CodecContext.create("hevc", "r")
    decoder.options = {
        "err_detect": "explode",
        "max_pixels": str((size[0] + 128) * (size[1] + 128)),  # a frame is padded to whole blocks
        "skip_loop_filter": "all",  # it smooths the blocks' edges, as shrinking will
    }
    decoder.thread_count = THREADS
    return decoder


def _frames(decoder: av.VideoCodecContext, coded: Iterable[bytes]) -> Iterator[av.VideoFrame]:
    for place, data in enumerate(coded):
        packet = av.Packet(data)
        packet.pts = place
        yield from decoder.decode(packet)
    yield from decoder.decode(None)


def _shrunk_rgb(frame: av.VideoFrame, factor: int, codes: ColourCodes | None) -> Image.Image:
    """The frame in RGB, shrunk by a power of two in a fifth of the time that FFmpeg's scaler takes.

    The container's `codes` overrule the frame's own. Raises ValueError for damage or a rare colour coding.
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
