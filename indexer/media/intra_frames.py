"""Shrinking a large HEIC or lossy WebP, each of which is made of video's keyframes.

FFmpeg decodes them twice as quickly as libheif and libwebp, and gives their planes before any colour is converted.
What is unusual or damaged is left to those libraries, so each function here may give None.
"""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO, cast

import av
from PIL import Image

from indexer.media.heif_items import ColourCodes, Items
from indexer.media.picture import Size
from indexer.media.planes import shrunk_rgb

# As many as libheif uses. A query's tiles are then decoded on several cores.
THREADS = 4

_WEBP_CODES = ColourCodes(primaries=1, transfer=13, matrix=6, is_full_range=False)
_QUARTER_TURNS = {1: Image.Transpose.ROTATE_90, 2: Image.Transpose.ROTATE_180, 3: Image.Transpose.ROTATE_270}
_MIRRORINGS = Image.Transpose.FLIP_TOP_BOTTOM, Image.Transpose.FLIP_LEFT_RIGHT


def shrunk_webp(file: BinaryIO, size: Size, factor: int) -> Image.Image | None:
    """Only a lossy one has a keyframe."""
    with suppress(av.FFmpegError, ValueError):
        [frame] = _frames(_decoder("vp8", size), [_riff_chunk(file, b"VP8 ")])
        return shrunk_rgb(frame, factor, _WEBP_CODES)
    return None


def shrunk_heic(items: Items, upright: Size, factor: int) -> Image.Image | None:
    """The primary picture, upright. `upright` is its size by libheif, which has checked the file's tables."""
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

    decoder = _decoder("hevc", (width, height))
    decoder.extradata, decoder.thread_type = configuration, "FRAME" if is_grid else "SLICE"
    codes = items.colour_codes(tiles[0]) or items.colour_codes(items.primary)
    mosaic = Image.new("RGB", (size[0] // factor, size[1] // factor))
    for place, frame in zip(range(len(tiles)), _frames(decoder, map(items.data, tiles)), strict=True):
        if (frame.pts, frame.width, frame.height) != (place, width, height):
            raise ValueError("A tile is not as the tables say.")
        row, column = divmod(place, columns)
        mosaic.paste(shrunk_rgb(frame, factor, codes), (column * width // factor, row * height // factor))
    return mosaic


def _riff_chunk(file: BinaryIO, kind: bytes) -> bytes:
    file.seek(12)
    while header := file.read(8):
        length = int.from_bytes(header[4:], "little")
        if header[:4] == kind:
            return file.read(length)
        file.seek(length + length % 2, io.SEEK_CUR)
    raise ValueError("There is no such chunk.")


def _decoder(codec: str, size: Size) -> av.VideoCodecContext:
    decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    decoder.options = {
        "err_detect": "explode",
        "max_pixels": str((size[0] + 128) * (size[1] + 128)),  # a frame is padded to whole blocks
        "skip_loop_filter": "all",  # it smooths the blocks' edges, as shrinking will
    }
    decoder.thread_type, decoder.thread_count = "SLICE", THREADS
    return decoder


def _frames(decoder: av.VideoCodecContext, coded: Iterable[bytes]) -> Iterator[av.VideoFrame]:
    for place, data in enumerate(coded):
        packet = av.Packet(data)
        packet.pts = place
        yield from decoder.decode(packet)
    yield from decoder.decode(None)
