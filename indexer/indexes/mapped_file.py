"""A file mapped into memory, whose scattered parts can be asked of the disk all at once."""

import ctypes
import mmap
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from models.arrays import Bytes, Ints

# So many of the parts are tried, to see whether they are in memory. Each that is costs a quarter of a microsecond.
SAMPLED = 24
# A byte that takes longer than this has come from the disk.
FROM_DISK_S = 40e-6


class MappedFile:
    """It stays mapped for as long as anything holds its `bytes`. Until then, Windows cannot delete it."""

    def __init__(self, path: Path) -> None:
        self.bytes: Bytes = np.asarray(np.memmap(path, np.uint8, "r"))

    def fetch(self, starts: Ints, lengths: Ints | int) -> None:
        """Begin reading these parts, unless they seem to be in memory.

        Left to page faults, they would come one after another, each with much around it that is not wanted.
        """
        if hasattr(mmap, "MADV_WILLNEED") and not self._seems_cached(starts):  # Windows has no such advice
            spare = starts % mmap.PAGESIZE
            addresses, advise = self.bytes.ctypes.data + starts - spare, _madvise()
            for address, length in zip(addresses.tolist(), (lengths + spare).tolist(), strict=True):
                advise(address, length, mmap.MADV_WILLNEED)

    def _seems_cached(self, starts: Ints) -> bool:
        for start in starts[:: len(starts) // SAMPLED + 1].tolist():
            began = time.perf_counter()
            self.bytes[start]
            if time.perf_counter() - began > FROM_DISK_S:
                return False
        return True


@cache
def _madvise() -> Callable[[int, int, int], int]:
    """The C library's. Python's own keeps the GIL, so that only one segment at a time could be fetched."""
    return ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)(
        ("madvise", ctypes.CDLL(None))
    )
