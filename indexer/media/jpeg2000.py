"""JPEG 2000, decoded at the smallest of its resolutions that will do."""

import math
from typing import BinaryIO, cast

from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from indexer.media.boxes import inner_boxes
from indexer.media.picture import Picture, View, check_size
from indexer.media.render import render
from indexer.media.stills import LEAST_SHARE_OF_SIDE, open_image

# What encoders store unless they are told otherwise.
MOST_HALVINGS = 5
# OpenJPEG holds each sample in 32 bits.
PIXELS_HELD = 4

_ICC_METHODS = (b"\2", b"\3")


def read_jpeg2000(file: BinaryIO, view: View) -> Picture:
    size = open_image(file, "JPEG2000").size
    check_size(size)
    wanted = min(MOST_HALVINGS, int(-math.log2(view.scale(size) * LEAST_SHARE_OF_SIDE)))
    # Pillow rounds a reduced side to the nearest pixel, and fails where OpenJPEG has rounded it up.
    halvings = max(n for n in range(wanted + 1) if all(-side % 2**n <= 2**n // 2 for side in size))
    try:
        image = _load(file, halvings, view)
    except OSError:
        if not halvings:
            raise
        image = _load(file, halvings := 0, view)  # the file may store fewer resolutions
    for box in inner_boxes(file, b"jp2h"):
        if box.kind == b"colr" and (colour := box.read(file)).startswith(_ICC_METHODS):
            image.info["icc_profile"] = colour[3:]
    return render(image, size, 1, view, (size[0] / 2**halvings, size[1] / 2**halvings))


def _load(file: BinaryIO, halvings: int, view: View) -> Jpeg2KImageFile:
    image = cast(Jpeg2KImageFile, open_image(file, "JPEG2000"))
    view.claim(PIXELS_HELD * image.width * image.height // 4**halvings)
    image.reduce = halvings
    image.load()
    return image
