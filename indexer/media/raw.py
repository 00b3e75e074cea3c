"""Camera RAW, read by the preview that the camera embedded in it."""

import io
from typing import BinaryIO

import rawpy
from PIL import Image, UnidentifiedImageError

from indexer.media.errors import Damaged, Unsupported
from indexer.media.orientation import orientation_of
from indexer.media.picture import Picture, View, check_size, scaled
from indexer.media.stills import decode, open_image

# A shorter preview is a mere thumbnail, so the sensor's data is developed instead: slower, but sharp.
LEAST_PREVIEW_SIDE = 512

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)  # from LibRaw's numbering to EXIF's


def read_raw(file: BinaryIO, view: View) -> Picture:
    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            check_size((raw.sizes.width, raw.sizes.height))
            return _picture(raw, _preview(raw), view)
    except (rawpy.LibRawFileUnsupportedError, rawpy.LibRawNotImplementedError) as error:
        raise Unsupported("This camera's kind of RAW file") from error
    except rawpy.LibRawError as error:
        raise Damaged("The RAW file is damaged, or comes from a camera that is not known.") from error


def _preview(raw: rawpy.RawPy) -> Image.Image | None:
    try:
        embedded = raw.extract_thumb().data
        return (
            open_image(io.BytesIO(embedded), "JPEG")
            if isinstance(embedded, bytes)
            else Image.fromarray(embedded)
        )
    # rawpy has not implemented the HEVC previews of Canon's HDR photos.
    except (rawpy.LibRawNonFatalError, NotImplementedError, UnidentifiedImageError):
        return None


def _picture(raw: rawpy.RawPy, preview: Image.Image | None, view: View) -> Picture:
    width, height, orientation = raw.sizes.width, raw.sizes.height, _ORIENTATION_OF_FLIP[raw.sizes.flip]
    if preview is None or max(preview.size) < LEAST_PREVIEW_SIDE:
        view.claim(2 * width * height)  # LibRaw works in 16 bits
        try:
            developed = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
            return decode(Image.fromarray(developed), view, (width, height), orientation)
        except rawpy.LibRawError:
            if preview is None:
                raise
    if orientation == 1:
        orientation = orientation_of(preview)
    elif orientation >= 5 and preview.height > preview.width and width > height:
        orientation = 1  # the preview has been turned already
    # The preview's shape is the photo's: the sensor may be wider than the frame that was chosen.
    return decode(preview, view, scaled(preview.size, max(width, height) / max(preview.size)), orientation)
