"""Short cuts for a large PNG, HEIC or WebP: it is shrunk as it is decoded."""

import math
from itertools import count
from typing import BinaryIO

from PIL import Image

from indexer.media import png
from indexer.media.colour import eight_bit_converter
from indexer.media.heif_items import Items
from indexer.media.orientation import orientation_of
from indexer.media.picture import Picture, View
from indexer.media.render import bands_of, reduce_bands, render, turned

# A smaller picture would gain too little to pay for the libraries that a process must first load.
LEAST_PIXELS = 4_000_000
# Averaging in squares stops at this multiple of the size needed, and a finer filter does the rest. Less would blur.
LEAST_MARGIN = 1.5

_pngs_before = count()


def read_large(file: BinaryIO, header: Image.Image, view: View) -> Picture | None:
    """`header` has been opened, and not loaded. None where there is no short cut."""
    if header.format not in ("PNG", "HEIF", "WEBP") or math.prod(header.size) < LEAST_PIXELS:
        return None
    if header.format == "PNG":
        return _read_png(file, header, view)
    orientation = orientation_of(header)
    factor = _factor(header, orientation, view)
    if factor == 1 or header.mode != "RGB" or getattr(header, "is_animated", False):
        return None
    from indexer.media.intra_frames import shrunk_heic, shrunk_webp

    if header.format == "HEIF":
        small = shrunk_heic(Items(file), header.size, factor)
    else:
        small = shrunk_webp(file, header.size, factor)
    if small is None:
        return None
    small.info = header.info
    return render(small, header.size, orientation, view, finely=True)


def _factor(header: Image.Image, orientation: int, view: View) -> int:
    """The power of two by which it is shrunk at first."""
    most = 1 / (LEAST_MARGIN * view.scale(turned(header.size, orientation)))
    return 1 << max(0, math.floor(math.log2(most)))


def _read_png(file: BinaryIO, header: Image.Image, view: View) -> Picture | None:
    [(*_, layout)] = header.tile  # type: ignore[attr-defined]
    if layout not in png.PIXEL_BYTES or header.info.keys() & {"interlace", "transparency"}:
        return None
    notes = Image.new("1", (1, 1))  # the header would decode the pixels to reach those that follow them
    notes.info.update(png.metadata_blocks(file).items())
    orientation = orientation_of(notes)
    factor = _factor(header, orientation, view)
    # Both give the same pixels. Loading numba takes half a second, which a command given one file would not regain.
    if next(_pngs_before):
        from indexer.media.png_rows import bands

        parts = bands(file, header, layout, factor)
    else:
        parts = bands_of(header, factor)
    convert = eight_bit_converter(header)
    small = reduce_bands(map(convert, parts) if convert else parts, header.size, factor)
    small.info = notes.info
    return render(
        small, header.size, orientation, view, (header.width / factor, header.height / factor), finely=True
    )
