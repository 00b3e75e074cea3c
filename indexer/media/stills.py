"""Reading one still picture with Pillow, at reduced scale where the format allows."""

import math
import struct
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, BinaryIO

from PIL import Image

from indexer.media import jpeg
from indexer.media.gamut import coded_to_srgb
from indexer.media.heif_items import Items, without_exif
from indexer.media.orientation import orientation_of
from indexer.media.picture import MOST_PIXELS, Picture, Size, View, check_size
from indexer.media.render import render, shrink_factor, turned

# A reduced-scale decode may give as little as this share of the side asked for: detail traded for speed.
LEAST_SHARE_OF_SIDE = 0.75

Image.MAX_IMAGE_PIXELS = MOST_PIXELS
# Pillow warns of large pictures and corrupt metadata, both of which are dealt with here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def read_still(file: BinaryIO, format_: str, view: View) -> tuple[Picture, Mapping[Any, Any]]:
    """The picture, and what Pillow found beside it."""
    if format_ in ("HEIF", "AVIF"):
        Items(file).check_whole()
    try:
        image = open_image(file, format_)
        if image.info.get("progressive"):
            jpeg.check_scans(file)
        picture = decode(image, view, file=file)
    except (OSError, ValueError, SyntaxError, struct.error):
        if format_ not in ("JPEG", "AVIF"):
            raise
        # A second try, in case the fault lay in the metadata.
        image = jpeg.mended(file, view) if format_ == "JPEG" else open_image(without_exif(file), format_)
        picture = decode(image, view)
    if not image.info.get("icc_profile") and (codes := _colour_codes(file, image)):
        picture = replace(picture, pixels=coded_to_srgb(picture.pixels, *codes))
    return picture, image.info


def _colour_codes(file: BinaryIO, image: Image.Image) -> tuple[int, int] | None:
    if codes := image.info.get("nclx_profile"):
        return codes["color_primaries"], codes["transfer_characteristics"]
    if image.format == "AVIF":  # Pillow does not pass them on. A gain map has codes of its own.
        items = Items(file)
        if own := items.colour_codes(items.primary):
            return own.primaries, own.transfer
    return None


def open_image(file: BinaryIO, format_: str) -> Image.Image:
    """Read the header alone."""
    file.seek(0)
    if format_ == "HEIF":
        from pillow_heif import HeifImageFile

        # libheif turns it upright, and the plugin resets the EXIF orientation.
        return HeifImageFile(file)  # type: ignore[no-untyped-call]
    return Image.open(file, formats=[format_])


def decode(
    image: Image.Image,
    view: View,
    stored: Size | None = None,
    orientation: int | None = None,
    file: BinaryIO | None = None,
) -> Picture:
    """The view of an opened image.

    Where `image` is only a preview, `stored` and `orientation` are those of its original.
    Given its `file`, a large HEIC may be shrunk as it is decoded.
    """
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
    if file and image.format == "HEIF" and not extent and (picture := _shrunk_heic(file, image, view)):
        return picture
    image.load()
    # Only now is the orientation known: Pillow has applied a TIFF's.
    return render(image, stored or image.size, orientation or orientation_of(image), view, extent)


def _shrunk_heic(file: BinaryIO, header: Image.Image, view: View) -> Picture | None:
    orientation = orientation_of(header)
    factor = shrink_factor(header.size, orientation, view)
    if factor == 1 or header.mode != "RGB" or getattr(header, "is_animated", False):
        return None
    from indexer.media.heic import shrunk_heic

    if (small := shrunk_heic(Items(file), header.size, factor)) is None:
        return None
    small.info = header.info
    return render(small, header.size, orientation, view, finely=True)
