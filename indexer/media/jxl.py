"""JPEG XL, which libjxl decodes whole and upright."""

import io
from typing import BinaryIO

import numpy as np
from PIL import Image
from pillow_jxl import Decoder

from indexer.media.boxes import boxes
from indexer.media.colour import stretch
from indexer.media.errors import Damaged
from indexer.media.picture import Picture, Size, View, check_size
from indexer.media.stills import decode, read_still

_CODESTREAM = b"\xff\x0a"
_SAMPLES = {1: "uint8", 2: "uint16", 4: "float32"}  # by their bytes
_ASPECT_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def read_jxl(file: BinaryIO, view: View) -> Picture:
    width, height = _stated_size(_codestream_head(file))
    check_size((width, height))
    view.claim(2 * width * height)  # libjxl's pixels, and Pillow's copy
    file.seek(0)
    try:
        is_jpeg, header, data, profile, _ = Decoder(num_threads=0)(file.read())
    except RuntimeError as error:  # its text is advice on building libjxl
        raise Damaged("The JPEG XL file is damaged or cut short.") from error
    if is_jpeg:  # a repacked JPEG comes back as it was
        return read_still(io.BytesIO(data), "JPEG", view)[0]
    channels = Image.getmodebands(header.mode.partition(";")[0])
    sample_bytes = len(data) // (header.width * header.height * channels)
    samples = np.frombuffer(data, _SAMPLES[sample_bytes]).reshape(header.height, header.width, channels)
    if channels > 1 and sample_bytes > 1:  # Pillow has no mode for deep grey with alpha
        samples = stretch(samples, (0, 65535 if sample_bytes == 2 else 1))
    image = Image.fromarray(samples if channels > 1 else samples[..., 0])
    image.info["icc_profile"] = profile
    return decode(image, view)


def _codestream_head(file: BinaryIO) -> bytes:
    file.seek(0)
    head = file.read(16)
    if head.startswith(_CODESTREAM):
        return head
    # Each part of a split codestream begins with its number.
    parts = (box for box in boxes(file) if box.kind in (b"jxlc", b"jxlp"))
    return b"".join(box.read(file, 20)[4 if box.kind == b"jxlp" else 0 :] for box in parts)


def _stated_size(head: bytes) -> Size:
    """From the SizeHeader of ISO/IEC 18181-1, since the decoder tells the size only after decoding."""
    if not head.startswith(_CODESTREAM):
        raise Damaged("The JPEG XL file is damaged or cut short: it holds no picture.")
    bits = int.from_bytes(head[2:16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height = side()
    if ratio := take(3):
        across, down = _ASPECT_RATIOS[ratio - 1]
        return height * across // down, height
    return side(), height
