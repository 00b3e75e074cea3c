"""Reading a query's file again at more pixels, which few searches need."""

import os
from collections.abc import Callable
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from indexer.media import Picture, Region, read_picture
from indexer.media.decoder import Decoder
from models.arrays import Bytes

# The longest side that it is read at. A thing at an eighth of that fills the models' input.
ENLARGED_SIDE = 1600
# The file's bytes stay in memory for as long as the query does. A larger file is not read again.
MOST_BYTES_KEPT = 64_000_000


def enlarger(
    file: BinaryIO, picture: Picture, region: Region | None, decoder: Decoder, page: int = 0
) -> Callable[[], Bytes]:
    """A function that gives the pixels of `picture`, which was read from the file, at up to ENLARGED_SIDE.

    It works after the file has been closed.
    """
    has_more = max(picture.pixels.shape[:2]) < max(picture.width, picture.height)
    if not has_more or picture.time_s is not None or file.seek(0, os.SEEK_END) > MOST_BYTES_KEPT:
        return lambda: picture.pixels
    file.seek(0)
    data = file.read()

    @cache
    def enlarged() -> Bytes:
        with SpooledTemporaryFile() as copy:  # a server's decoder may ask for its descriptor
            copy.write(data)
            return decoder(read_picture, cast(BinaryIO, copy), ENLARGED_SIDE, page=page, region=region).pixels

    return enlarged
