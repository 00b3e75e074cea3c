"""Photoshop documents, read by the composite that they keep after their layers.

Pillow refuses 16-bit documents, and misplaces the rows of one that has more than one extra channel.
"""

import io
import struct
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageChops

from indexer.annotations.iptc import PROFILE_RESOURCE, photoshop_resources
from indexer.annotations.xmp import MOST_BYTES
from indexer.media.errors import Damaged, Unsupported
from indexer.media.picture import Picture, Size, View, check_size
from indexer.media.stills import decode, open_image

_HEADER = struct.Struct(">4xH6xHIIHH")
_MODES = {1: "L", 3: "RGB", 4: "CMYK", 8: "L"}  # 8 is duotone
_MODES_LEFT_TO_PILLOW = (0, 2, 9)  # bitmap, indexed and Lab
_VERSION_RESOURCE = 1057  # its fifth byte tells whether the composite is real
_PLAIN, _PACKBITS = 0, 1


def read_psd(file: BinaryIO, view: View) -> Picture:
    file.seek(0)
    version, channels, height, width, depth, mode_code = _HEADER.unpack(file.read(_HEADER.size))
    check_size((width, height))
    if mode_code in _MODES_LEFT_TO_PILLOW and depth <= 8 and version == 1:
        return decode(open_image(file, "PSD"), view, orientation=1)
    if mode_code not in _MODES or depth not in (8, 16):
        raise Unsupported(f"A Photoshop document of this colour mode at {depth} bits")
    found = resources(file)
    if found.get(_VERSION_RESOURCE, b"")[4:5] == b"\0":
        raise Unsupported("A Photoshop document saved without 'Maximize Compatibility'")
    view.claim(2 * width * height)
    file.seek(int.from_bytes(file.read(4 * version)), io.SEEK_CUR)  # the layers
    mode = _MODES[mode_code]
    # Transparency has been blended with white already, so the further channels are not needed.
    image = Image.merge(mode, _planes(file, (width, height), depth // 8, len(mode), channels, version))
    if mode == "CMYK":
        image = ImageChops.invert(image)
    image.info["icc_profile"] = found.get(PROFILE_RESOURCE)
    return decode(image, view)


def resources(file: BinaryIO) -> dict[int, bytes]:
    """The image resources, by number. Leaves the file at the layers."""
    file.seek(_HEADER.size)
    file.seek(int.from_bytes(file.read(4)), io.SEEK_CUR)  # the palette
    length = int.from_bytes(file.read(4))
    data = file.read(min(length, MOST_BYTES))
    file.seek(length - len(data), io.SEEK_CUR)
    return photoshop_resources(data)


def _planes(
    file: BinaryIO, size: Size, sample_bytes: int, wanted: int, channels: int, version: int
) -> list[Image.Image]:
    width, height = size
    (compression,) = struct.unpack(">H", file.read(2))
    if compression == _PLAIN:
        lengths = [width * height * sample_bytes] * channels
    elif compression == _PACKBITS:
        row_lengths = np.frombuffer(file.read(2 * version * channels * height), f">u{2 * version}")
        lengths = row_lengths.reshape(channels, height).sum(axis=1).tolist()
    else:
        raise Unsupported("A Photoshop document whose composite is zipped")
    start = file.tell()
    if start + sum(lengths) > file.seek(0, io.SEEK_END):
        raise Damaged("The Photoshop document is cut short.")
    file.seek(start)
    decoder, samples = "packbits" if compression else "raw", "L" if sample_bytes == 1 else "L;16B"
    return [Image.frombytes("L", size, file.read(length), decoder, samples) for length in lengths[:wanted]]
