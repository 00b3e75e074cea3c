"""The files that callers send."""

import re
from pathlib import PureWindowsPath

from fastapi import UploadFile

from indexer.media import TooLarge
from indexer.media.formats import HEAD_BYTES, is_image

# Some decoders hold a whole image file in memory. A video is read a little at a time, and may be larger.
MOST_IMAGE_BYTES = 500_000_000
LONGEST_NAME = 255


def size_of(*files: UploadFile | None) -> int:
    """In bytes, together. Refuses an image that is too large to decode."""
    for file in filter(None, files):
        if (file.size or 0) > MOST_IMAGE_BYTES and is_image(file.file.read(HEAD_BYTES)):
            raise TooLarge(f"The image is larger than the limit of {MOST_IMAGE_BYTES // 10**6} MB.")
    return sum(file.size or 0 for file in files if file)


def name_of(file: UploadFile) -> str:
    """Only ever shown: an upload is kept under its hash."""
    name = PureWindowsPath(file.filename or "").name  # which splits at either kind of slash
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "", name)[-LONGEST_NAME:] or "upload"
