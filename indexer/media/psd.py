"""Photoshop documents, read by the composite that they keep after their layers."""

import io
from typing import BinaryIO

from indexer.annotations.iptc import photoshop_resources
from indexer.annotations.xmp import MOST_BYTES

_HEADER_BYTES = 26


def resources(file: BinaryIO) -> dict[int, bytes]:
    file.seek(_HEADER_BYTES)
    file.seek(_length(file), io.SEEK_CUR)  # the palette
    return photoshop_resources(file.read(min(_length(file), MOST_BYTES)))


def _length(file: BinaryIO) -> int:
    return int.from_bytes(file.read(4))
