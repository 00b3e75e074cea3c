"""From a picture as a notebook has it to the bytes of a file."""

import io
import os
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeAlias


class ArrayLike(Protocol):
    """A numpy array, or a PIL image."""

    @property
    def __array_interface__(self) -> Any: ...


Picture: TypeAlias = str | os.PathLike[str] | bytes | BinaryIO | ArrayLike


def as_upload(picture: Picture) -> tuple[str, BinaryIO]:
    """A name and a file of its own, for the caller to close. A path's file is not read into memory."""
    if isinstance(picture, str | os.PathLike):
        return os.fsencode(picture).decode(errors="replace"), Path(picture).open("rb")
    if isinstance(picture, bytes | bytearray | memoryview):
        return "picture", io.BytesIO(picture)
    if hasattr(picture, "read"):
        return str(getattr(picture, "name", "picture")), io.BytesIO(picture.read())
    return "picture.png", _as_png(picture if hasattr(picture, "save") else _as_image(picture))


def _as_png(image: Any) -> BinaryIO:
    """Lossless, and with the orientation and colours that the image was opened with."""
    file = io.BytesIO()
    if image.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        image.save(file, "PNG", compress_level=1, exif=image.getexif())
    else:
        image.convert("RGB").save(file, "PNG", compress_level=1, exif=image.getexif(), icc_profile=None)
    return file


def _as_image(array: Any) -> Any:
    """(H, W) or (H, W, 1, 3 or 4), as bytes or as floats from 0 to 1. Whoever has arrays of pictures has Pillow."""
    import numpy as np
    from PIL import Image

    pixels = np.asarray(array)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise ValueError(
            f"An array must have the shape (height, width) or (height, width, 3 or 4), not {pixels.shape}."
        )
    if pixels.dtype != np.uint8:
        most = 1 if pixels.dtype.kind in "fb" else 255
        if not (pixels.min() >= 0 and pixels.max() <= most):
            raise ValueError(f"An array of {pixels.dtype} must hold values from 0 to {most}.")
        pixels = np.rint(pixels * (255 / most)).astype(np.uint8)
    return Image.fromarray(pixels)
