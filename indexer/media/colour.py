"""From pixels of any depth, colour space and transparency to 8-bit sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from models.arrays import Bytes

# A transparent ground turns white, as on a page, unless that would hide more than this share of the drawing.
MOST_HIDDEN_BY_WHITE = 0.25
NEARLY_WHITE = 224
# Depths that cameras and scanners store, unscaled, in 16 bits.
SENSOR_BITS = (8, 10, 12, 14, 16)

Levels = tuple[float, float]


def eight_bit_converter(image: Image.Image) -> Callable[[Image.Image], Image.Image] | None:
    """What turns any part of `image` into 8-bit channels that can be averaged; None if it has them."""
    if image.mode.startswith(("I", "F")):
        sample = image.resize((min(image.width, 1024), min(image.height, 1024)), Image.Resampling.NEAREST)
        return partial(_deep_grey, levels=levels_of(np.asarray(sample)), clear=image.info.get("transparency"))
    if image.has_transparency_data:
        return _premultiplied
    if image.mode in ("RGB", "L", "CMYK"):
        return None
    return lambda part: part.convert("L" if part.mode == "1" else "RGB")


def levels_of(samples: NDArray[Any]) -> Levels:
    """The values that stand for black and white among samples of more than eight bits."""
    samples = samples[np.isfinite(samples)]
    if not samples.size:
        return 0, 1
    if samples.dtype.kind != "f" and samples.min() >= 0 and samples.max() < 2**16:
        return 0, next(2**bits - 1 for bits in SENSOR_BITS if samples.max() < 2**bits)
    low, high = map(float, np.percentile(samples.astype(np.float64), [0.1, 99.9]))
    for white in (1, 255):
        if low >= 0 and white / 4 <= high <= white:
            return 0, white
    return (low, high) if high > low else (low, low + 1)


def stretch(samples: NDArray[Any], levels: Levels) -> Bytes:
    black, white = levels
    shades = np.nan_to_num(samples.astype(np.float32), copy=False, nan=black).clip(black, white)
    eight_bit: Bytes = ((shades - black) * (255 / (white - black)) + 0.5).astype(np.uint8)
    return eight_bit


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """An opaque RGB image from what `eight_bit_converter` gives and the file's ICC profile, if it has one."""
    alpha = None
    if image.mode in ("RGBa", "La"):
        image = image.convert(image.mode.upper())
        image, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
    if isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    return image if alpha is None else _on_ground(image, alpha)


def _deep_grey(part: Image.Image, levels: Levels, clear: int | None) -> Image.Image:
    samples = np.asarray(part)
    grey = Image.fromarray(stretch(samples, levels))
    if clear is None:
        return grey
    grey.putalpha(Image.fromarray(samples != clear))
    return _premultiplied(grey)


def _premultiplied(part: Image.Image) -> Image.Image:
    """With premultiplied alpha, so that averaging cannot bring out the colour hidden under transparent pixels."""
    if part.mode in ("LA", "La"):
        return part.convert("La")
    return (part if part.mode in ("RGBA", "RGBa") else part.convert("RGBA")).convert("RGBa")


def _on_ground(image: Image.Image, alpha: Image.Image) -> Image.Image:
    cover = np.asarray(alpha)
    hidden = cover[np.asarray(image.convert("L")) >= NEARLY_WHITE].sum()
    ground = Image.new("RGB", image.size, "gray" if hidden > MOST_HIDDEN_BY_WHITE * cover.sum() else "white")
    ground.paste(image, mask=alpha)
    return ground


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The transform to sRGB. None where the profile is corrupt, does not suit the pixels, or is sRGB."""
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # littleCMS may then share it between threads
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        swatches = np.indices((6, 6, 6), np.uint8).reshape(3, 36, 6).T * np.uint8(51)
        changed = np.asarray(transform.apply(Image.fromarray(swatches)), dtype=int)
        if np.abs(changed - swatches).max() <= 2:
            return None
    return transform
