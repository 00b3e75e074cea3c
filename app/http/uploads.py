"""The files that callers send."""

import re
from pathlib import PureWindowsPath
from typing import TypeVar

from fastapi import UploadFile
from starlette.formparsers import MultiPartParser

from app.parsing import BadOption
from indexer.media import TooLarge
from indexer.media.formats import HEAD_BYTES, is_image

T = TypeVar("T")

# Some decoders hold a whole image file in memory. A video is read a little at a time, and may be larger.
MOST_IMAGE_BYTES = 500_000_000
LONGEST_NAME = 255
# Only a request's first files may wait in memory, up to a megabyte each. A batch can have a thousand.
FILES_IN_MEMORY, SPOOL_BYTES = 8, 1 << 20


def spool_batches_to_disk() -> None:
    """Starlette's only setting for this is an attribute of its parser's class."""
    limit = property(lambda parser: SPOOL_BYTES if len(parser.items) < FILES_IN_MEMORY else 1)
    MultiPartParser.spool_max_size = limit  # type: ignore[assignment]


def size_of(*files: UploadFile | None) -> int:
    """Their total size in bytes. Refuses an image that is too large to decode."""
    for file in filter(None, files):
        if (file.size or 0) > MOST_IMAGE_BYTES and is_image(file.file.read(HEAD_BYTES)):
            raise TooLarge(f"The image is larger than the limit of {MOST_IMAGE_BYTES // 10**6} MB.")
    return sum(file.size or 0 for file in files if file)


def at_frame(frames: list[T], frame: int | None) -> T:
    """One of an upload's pages or sampled frames. By default, the first."""
    if (frame or 0) >= len(frames):
        raise BadOption(f"The file has no frame {frame}: its last is {len(frames) - 1}.")
    return frames[frame or 0]


def name_of(file: UploadFile) -> str:
    """The name to show for an upload, which is stored under its hash."""
    name = PureWindowsPath(file.filename or "").name  # which splits at either kind of slash
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "", name)[-LONGEST_NAME:] or "upload"
