"""Reading an original at full size, for comparing it with another."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.hashing import content_hash
from indexer.media import MediaError, OverBudget, read_picture
from indexer.media.formats import HEAD_BYTES, format_of
from indexer.media.orientation import orientation_of
from indexer.media.source import decoding
from indexer.media.stills import open_image
from indexer.media.tiff import is_camera_raw
from models.duplicates.copies import Original
from models.duplicates.placement import Turn
from models.duplicates.provenance import Quantisation

# A larger picture is compared at this many pixels: an A4 page at 400 dots an inch. More costs time and memory.
MOST_COMPARED_PIXELS = 16_000_000
# One whose decoder would hold more than this is not compared.
PIXEL_BUDGET = 128_000_000

# By EXIF orientation, from the upright picture back to the stored one.
_STORED = {
    1: Turn(),
    2: Turn(left_right=True),
    3: Turn(left_right=True, top_bottom=True),
    4: Turn(top_bottom=True),
    5: Turn(transposed=True),
    6: Turn(transposed=True, top_bottom=True),
    7: Turn(transposed=True, left_right=True, top_bottom=True),
    8: Turn(transposed=True, left_right=True),
}
_RICH_FORMATS = {"RAW": "the camera's RAW data", "HEIF": "the capture format", "PSD": "Photoshop's layers"}


class OutOfReach(Exception):
    """The file cannot be read just now, or is no longer what was indexed."""


@dataclass(frozen=True)
class Opened:
    """`asset` names what its format holds besides the picture."""

    original: Original
    asset: str | None


def open_original(path: Path, content: str, width: int, height: int) -> Opened | None:
    """None for a picture that cannot be compared, as an animation."""
    try:
        with path.open("rb") as file:
            if content_hash(file) != content:
                raise OutOfReach
            scale = min(1, MOST_COMPARED_PIXELS / (width * height)) ** 0.5
            return _decode(file, int(scale * max(width, height)))
    except (OSError, MemoryError) as error:
        raise OutOfReach from error
    except (MediaError, OverBudget):
        return None


def _decode(file: io.BufferedReader, side: int) -> Opened | None:
    picture = read_picture(file, side, pixel_budget=PIXEL_BUDGET)
    file.seek(0)
    format_, quantisation = format_of(file.read(HEAD_BYTES)) or "", None
    asset = _RICH_FORMATS.get("RAW" if format_ == "TIFF" and is_camera_raw(file) else format_)
    if format_ in ("JPEG", "PNG", "GIF", "WEBP", "AVIF"):
        with decoding(file) as source:
            image = open_image(source, format_)
            if format_ != "JPEG" and getattr(
                image, "is_animated", False
            ):  # a JPEG's other frames are previews
                return None
            if image.has_transparency_data and np.asarray(image.convert("RGBA").getchannel("A")).min() < 255:
                asset = "transparency"
            if (tables := getattr(image, "quantization", None)) and picture.width == picture.pixels.shape[1]:
                steps = np.array(tables[min(tables)], np.float32).reshape(8, 8).clip(1)
                quantisation = Quantisation(steps, _STORED[orientation_of(image)])
    size = file.seek(0, io.SEEK_END)
    return Opened(Original(picture.pixels, picture.width, picture.height, size, quantisation), asset)
