"""Where a file is decoded, and within what budget."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, TypeVar

from PIL import Image

from indexer.media.errors import MediaError, OverBudget

T = TypeVar("T")


@dataclass(frozen=True)
class Decoder:
    """Decodes files in this process. The server's subclass decodes them in a child."""

    pixel_budget: int | None = None

    def __call__(self, read: Callable[..., T], file: BinaryIO, side: int, **options: Any) -> T:
        """`read` is `read_media` or `read_picture`."""
        return self.run(partial(read, side=side, pixel_budget=self.pixel_budget, **options), file)

    def run(self, read: Callable[[BinaryIO], T], file: BinaryIO) -> T:
        return read(file)


IN_PROCESS = Decoder()


def load_decoders() -> None:
    """Load the common decoders, so that a new process's first file does not wait for them."""
    import indexer.media.reading
    import indexer.media.vips  # noqa: F401

    Image.init()


def read_within(most_bytes: int, read: Callable[[BinaryIO], T], file: BinaryIO) -> T | Exception:
    """Read the file with this whole process's memory limited. A fault of file, drive or memory is returned."""
    _limit_memory(most_bytes)
    try:
        return read(file)
    except MemoryError:
        return MemoryError()  # the libraries' own kinds may not pickle
    except (MediaError, OverBudget, OSError) as error:
        return error


if sys.platform == "linux":
    import resource

    _INHERITED, _CEILING = resource.getrlimit(resource.RLIMIT_DATA)

    def _limit_memory(most_bytes: int) -> None:
        allowed = most_bytes if _INHERITED == resource.RLIM_INFINITY else min(most_bytes, _INHERITED)
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, _CEILING))

else:

    def _limit_memory(most_bytes: int) -> None:
        """The other systems enforce no such limit."""
