"""Reading one still picture with Pillow, at reduced scale where the format allows."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from indexer.media.boxes import check_whole
from indexer.media.gamut import coded_to_srgb
from indexer.media.picture import MOST_PIXELS, Picture, Size, View, check_size
from indexer.media.render import render, turned

# A reduced-scale decode may give as little as this share of the side asked for: detail traded for speed.
LEAST_SHARE_OF_SIDE = 0.75

Image.MAX_IMAGE_PIXELS = MOST_PIXELS
# Pillow warns of large pictures and corrupt metadata, both of which are dealt with here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def read_still(file: BinaryIO, format_: str, view: View) -> tuple[Picture, Mapping[Any, Any]]:
    """The picture, and what Pillow found beside it."""
    if format_ in ("HEIF", "AVIF"):
        check_whole(file)
    image = open_image(file, format_)
    picture = decode(image, view)
    if (codes := image.info.get("nclx_profile")) and not image.info.get("icc_profile"):
        pixels = coded_to_srgb(picture.pixels, codes["color_primaries"], codes["transfer_characteristics"])
        picture = replace(picture, pixels=pixels)
    return picture, image.info


def open_image(file: BinaryIO, format_: str) -> Image.Image:
    """Read the header alone."""
    file.seek(0)
    if format_ == "HEIF":
        from pillow_heif import HeifImageFile

        # libheif turns it upright, and the plugin resets the EXIF orientation.
        return HeifImageFile(file)  # type: ignore[no-untyped-call]
    return Image.open(file, formats=[format_])


def decode(
    image: Image.Image, view: View, stored: Size | None = None, orientation: int | None = None
) -> Picture:
    """Where `image` is only a preview, `stored` and `orientation` are those of its original."""
    full = image.size
    check_size(full)
    extent = None
    if image.format in ("JPEG", "MPO", "HEIF"):
        original = stored or full
        scale = view.scale(turned(original, orientation or orientation_of(image)))
        least = scale * LEAST_SHARE_OF_SIDE
        wanted = max(1, math.floor(original[0] * least)), max(1, math.floor(original[1] * least))
        if wanted[0] <= full[0] and wanted[1] <= full[1] and (draft := image.draft(None, wanted)):
            stored, extent = original, draft[1][2:]
    # A progressive JPEG keeps every coefficient until its last scan, whatever the scale.
    view.claim(math.prod(full if image.info.get("progressive") else image.size))
    image.load()
    # Only now is the orientation known: a PNG's may follow its pixels, and Pillow has applied a TIFF's.
    return render(image, stored or image.size, orientation or orientation_of(image), view, extent)


def exif_of(image: Image.Image) -> Image.Exif:
    try:
        return image.getexif()
    except Exception:  # bad metadata never costs the picture
        return Image.Exif()


def orientation_of(image: Image.Image) -> int:
    try:
        orientation = int(exif_of(image).get(ExifTags.Base.Orientation, 1))
    except (TypeError, ValueError):
        return 1
    return orientation if 1 <= orientation <= 8 else 1
