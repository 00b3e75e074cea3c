"""Decoding a large PNG a few rows at a time, so that they can be shrunk while they are in the processor's cache.

Undoing the rows' filters takes most of the time, and Pillow, OpenCV, FFmpeg and libspng all take twice as long or more.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import numpy as np
from isal import igzip_lib
from PIL import Image

from indexer.media.png import PIXEL_BYTES, chunks
from models.arrays import Bytes
from models.jit import compiled

# More rows at once cost less in Python, and fit the cache less well.
BAND_BYTES = 500_000

_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4


def bands(file: BinaryIO, header: Image.Image, layout: str, multiple: int) -> Iterator[Image.Image]:
    """From the top, each but the last a `multiple` of rows high. Raises ValueError if the pixels are damaged."""
    (width, height), pixel_bytes = header.size, PIXEL_BYTES[layout]
    row_bytes = width * pixel_bytes
    most_rows = multiple * max(1, BAND_BYTES // (row_bytes * multiple))
    # Filters refer to the row above and the pixel to the left, which are zeros at the edges.
    rows = np.zeros((1 + most_rows, pixel_bytes + row_bytes), np.uint8)
    counts = [min(most_rows, height - top) for top in range(0, height, most_rows)]
    for count, inflated in zip(counts, _inflated(file, [it * (1 + row_bytes) for it in counts]), strict=True):
        filtered = np.frombuffer(inflated, np.uint8).reshape(count, 1 + row_bytes)
        if filtered[:, 0].max() > _PAETH:
            raise ValueError("A row has an unknown filter.")
        _unfilter(filtered, rows, pixel_bytes)
        pixels = rows.reshape(-1)[rows.shape[1] + pixel_bytes :]
        yield Image.frombytes(header.mode, (width, count), pixels.data, "raw", layout, rows.shape[1])
        rows[0] = rows[count]


def _inflated(file: BinaryIO, lengths: list[int]) -> Iterator[bytes]:
    """In pieces of these lengths. Each is inflated on another core while the one before it is in use."""
    inflater = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_ZLIB)
    packed = b"".join(body for _, body in chunks(file, [b"IDAT"]))
    try:
        with ThreadPoolExecutor(1) as helper:
            ahead = helper.submit(inflater.decompress, packed, lengths[0])
            for length in lengths[1:]:
                piece, ahead = ahead, helper.submit(inflater.decompress, b"", length)
                yield piece.result()
            yield ahead.result()
        if not inflater.eof:
            inflater.decompress(b"", 1)  # which reaches the checksum
    except (igzip_lib.IsalError, EOFError) as error:  # type: ignore[misc]
        raise ValueError(str(error)) from error


@compiled
def _unfilter(filtered: Bytes, rows: Bytes, pixel_bytes: int) -> None:
    """Into `rows[1:, pixel_bytes:]`. Each row of `filtered` begins with its filter's number."""
    for y in range(len(filtered)):
        kind, given, own = filtered[y, 0], filtered[y, 1:], rows[y + 1, pixel_bytes:]
        left, above, corner = rows[y + 1], rows[y, pixel_bytes:], rows[y]
        if kind == _PAETH:
            for i in range(len(given)):
                # Whichever of the three is nearest to left + above - corner, found without a branch.
                a, b, c = np.int64(left[i]), np.int64(above[i]), np.int64(corner[i])
                low, high, pivot = min(a, b), max(a, b), 3 * c - a - b
                nearest = low if high <= pivot else c
                own[i] = given[i] + (high if pivot <= low else nearest)
        elif kind == _AVERAGE:
            for i in range(len(given)):
                own[i] = given[i] + ((np.int64(left[i]) + above[i]) >> 1)
        elif kind == _UP:
            for i in range(len(given)):
                own[i] = given[i] + above[i]
        elif kind == _SUB:
            for i in range(len(given)):
                own[i] = given[i] + left[i]
        else:
            for i in range(len(given)):
                own[i] = given[i]
