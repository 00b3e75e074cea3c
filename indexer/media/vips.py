"""Decoding PNG, WebP and TIFF with libvips, which shrinks a large picture as it streams the rows."""

import io
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import pyvips
from numpy.typing import NDArray
from PIL import Image

from indexer.media import png
from indexer.media.colour import levels_of, stretch
from indexer.media.orientation import orientation_of
from indexer.media.picture import Picture, View, check_size
from indexer.media.render import is_large, render, shrink_factor

# Every other loader is blocked, so that no file reaches a decoder that is not needed.
pyvips.operation_block_set("VipsForeignLoad", True)
for _loader in ("Png", "Webp", "Tiff"):
    pyvips.operation_block_set(f"VipsForeignLoad{_loader}", False)
pyvips.cache_set_max(0)  # no file is decoded twice
pyvips.concurrency_set(1)  # the callers run a decoder on every core

# `unlimited` lifts limits on the size of a note or a strip, which real files exceed. Ours are on pixels.
_OPTIONS = {"access": "sequential", "fail_on": "error"}
_BLOCKS = {"exif": "exif-data", "xmp": "xmp-data", "icc_profile": "icc-profile-data"}
_COLOUR_CHANNELS = {"b-w": 1, "grey16": 1, "cmyk": 4}


def read_png(file: BinaryIO, view: View) -> Picture:
    file.seek(16)
    check_size((int.from_bytes(file.read(4)), int.from_bytes(file.read(4))))
    blocks = png.metadata_blocks(file)  # libvips misses those that follow the pixels
    source = _source(file)
    image = pyvips.Image.pngload_source(source, unlimited=True, **_OPTIONS)
    return _picture(image, _orientation(blocks), blocks.get("icc_profile"), view)


def read_webp(file: BinaryIO, view: View) -> tuple[Picture, dict[str, bytes]]:
    """The picture, and any of "exif", "xmp" and "icc_profile"."""
    file.seek(0)
    data = file.read()
    image = pyvips.Image.webpload_buffer(data, **_OPTIONS)
    blocks = {name: image.get(field) for name, field in _BLOCKS.items() if image.get_typeof(field)}
    size, orientation = (image.width, image.height), _orientation(blocks)
    view.claim(math.prod(size))
    if (factor := shrink_factor(size, orientation, view)) > 1:
        image = pyvips.Image.webpload_buffer(data, scale=1 / factor, **_OPTIONS)
    small = _to_pillow(image, 1, blocks.get("icc_profile"))
    return render(small, size, orientation, view, finely=is_large(size)), blocks


def read_tiff_page(file: BinaryIO, patches: Mapping[int, bytes], has_alpha: bool, view: View) -> Picture:
    """The first page of the file as it reads with `patches`, which are bytes by their offset."""
    source = _source(file, patches)
    image = pyvips.Image.tiffload_source(source, unlimited=True, **_OPTIONS)
    orientation = image.get("orientation") if image.get_typeof("orientation") else 1
    profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
    if image.interpretation in ("lab", "labs"):
        image, profile = image.colourspace("srgb"), None
    return _picture(image if has_alpha else image[: _colour_channels(image)], orientation, profile, view)


def _picture(image: pyvips.Image, orientation: int, profile: bytes | None, view: View) -> Picture:
    size = image.width, image.height
    check_size(size)
    # An interlaced PNG, or a TIFF of one strip, is held whole.
    view.claim(math.prod(size) * {"uchar": 1, "ushort": 2}.get(image.format, 4))
    factor = shrink_factor(size, orientation, view)
    small = _to_pillow(image, factor, profile)
    return render(small, size, orientation, view, (size[0] / factor, size[1] / factor), is_large(size))


def _to_pillow(image: pyvips.Image, factor: int, profile: bytes | None) -> Image.Image:
    """Averaged in squares of `factor` pixels, with eight bits a channel."""
    channels = _colour_channels(image)
    has_alpha = image.bands > channels and channels != 4
    image = image[: channels + has_alpha]
    if factor > 1:
        image = _shrunk(image, factor, has_alpha)
    samples = image.numpy().reshape(image.height, image.width, image.bands)
    if samples.dtype != np.uint8:
        samples = np.dstack([_eight_bit(it) for it in np.dsplit(samples, [channels]) if it.size])
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[channels] + "A" * has_alpha
    converted = Image.frombytes(mode, (image.width, image.height), np.ascontiguousarray(samples).data)
    converted.info["icc_profile"] = profile
    return converted


def _colour_channels(image: pyvips.Image) -> int:
    return _COLOUR_CHANNELS.get(image.interpretation, 3) if image.bands >= 3 else 1


def _shrunk(image: pyvips.Image, factor: int, has_alpha: bool) -> pyvips.Image:
    if image.format in ("float", "double"):
        image = (image == image).ifthenelse(image, 0)  # one NaN would spoil its whole square
    if not has_alpha:
        return image.shrink(factor, factor, ceil=True)
    # Premultiplied, so that averaging cannot bring out the colour under transparent pixels.
    return image.premultiply().shrink(factor, factor, ceil=True).unpremultiply().cast(image.format)


def _eight_bit(samples: NDArray[Any]) -> NDArray[np.uint8]:
    step = max(1, max(samples.shape) // 1024)
    levels = levels_of(samples[::step, ::step])
    return np.concatenate([stretch(band, levels) for band in np.array_split(samples, 16)])


def _orientation(blocks: Mapping[str, bytes]) -> int:
    """By Pillow's reading of the EXIF and XMP, as for every other format."""
    holder = Image.new("1", (1, 1))
    holder.info.update(blocks.items())
    return orientation_of(holder)


def _source(file: BinaryIO, patches: Mapping[int, bytes] | None = None) -> pyvips.Source:
    """The file, for libvips. The caller must hold it until the pixels are read, since pyvips does not.

    An exception cannot pass through libvips: `decoding` notes the drive's, and raises it afterwards.
    """

    def read(size: int) -> bytes | None:
        with suppress(OSError):
            start, data = file.tell(), bytearray(file.read(size))
            for offset, patch in (patches or {}).items():
                for place in range(max(offset, start), min(offset + len(patch), start + len(data))):
                    data[place - start] = patch[place - offset]
            return bytes(data)
        return None

    def seek(offset: int, whence: int = io.SEEK_SET) -> int:
        with suppress(OSError, OverflowError, ValueError):
            return file.seek(offset, whence)
        return -1

    file.seek(0)
    source = pyvips.SourceCustom()
    source.on_read(read)
    source.on_seek(seek)
    return source
