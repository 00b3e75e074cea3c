"""Telling a failing drive, which is worth another try, from a damaged file, which is not."""

import errno
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

import numpy as np
from PIL import Image, UnidentifiedImageError

from indexer.media.errors import Damaged, MediaError, OverBudget, TooLarge, Unsupported
from indexer.media.picture import MOST_PIXELS

# How libheif, Pillow and FFmpeg say so.
_UNSUPPORTED = re.compile(r"^unsupported|no decoding plugin|not yet implemented", re.IGNORECASE)
_OUT_OF_MEMORY = re.compile(
    r"(out of|insufficient|allocate|not enough) memory|memory allocation(?! error: security limit)|bad_alloc",
    re.IGNORECASE,
)
# libjpeg and others report a failed allocation as broken data. With less than this to spare, that is suspected.
SPARE_BYTES = 512 << 20


class _WatchedFile:
    """A file that remembers an I/O error, since decoders swallow it or report it as corruption."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lent_descriptor = False
        self.failure: OSError | None = None
        self.tell = file.tell

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read(size)
        except OSError as error:
            self.failure = error
            raise

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.EOVERFLOW):  # these come of a corrupt offset
                self.failure = error
            raise

    def fileno(self) -> int:
        descriptor = self._file.fileno()
        self._lent_descriptor = True
        return descriptor

    def repeat_unseen_reads(self) -> None:
        """libtiff reads by descriptor, so only reading the file again shows whether the drive failed it."""
        if self._lent_descriptor:
            self.seek(0)
            while self.read(1 << 20):
                pass


@contextmanager
def decoding(file: BinaryIO) -> Iterator[BinaryIO]:
    """Lend `file` to decoders. Whatever they raise becomes a MediaError, unless the file itself failed."""
    watched = _WatchedFile(file)
    try:
        yield cast(BinaryIO, watched)
    except (MediaError, OverBudget, MemoryError, ImportError):
        raise
    except Image.DecompressionBombError as error:
        raise TooLarge(f"The picture is far past the limit of {MOST_PIXELS // 10**6} megapixels.") from error
    except UnidentifiedImageError as error:
        raise Damaged("The image's header is damaged, or describes pixels of an unknown kind.") from error
    except Exception as error:  # on corrupt bytes, decoders raise nearly every kind there is
        watched.repeat_unseen_reads()
        if _OUT_OF_MEMORY.search(_cause(error)) or not _has_spare_memory():
            raise MemoryError from error
        if isinstance(error, NotImplementedError) or _UNSUPPORTED.search(_cause(error)):
            raise Unsupported(f"This variant of the format ({_cause(error)})") from error
        raise Damaged("The file is damaged or cut short.") from error
    finally:
        if watched.failure:
            raise watched.failure


def _has_spare_memory() -> bool:
    try:
        np.empty(SPARE_BYTES, np.uint8)  # asked for, and never touched
    except MemoryError:
        return False
    return True


def _cause(error: Exception) -> str:
    # An OSError's own words, or the first line of libvips's, or any other's.
    cause = getattr(error, "strerror", None) or (getattr(error, "detail", None) or "").partition("\n")[0]
    cause = cause or (error.args[0] if error.args else type(error).__name__)
    text = cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause)
    return " ".join(text.split()).rstrip(".")
