"""A file mapped into memory, whose scattered parts can be asked of the disk all at once."""

import mmap
import time
from collections.abc import Iterable
from pathlib import Path
from typing import SupportsInt, cast

import numpy as np

from models.arrays import Bytes, Ints

# Parts sampled to see whether they are cached. A cached one costs a quarter of a microsecond.
SAMPLED = 24
# A byte that takes longer than this has come from the disk.
FROM_DISK_S = 40e-6


class MappedFile:
    """A read-only mapping, which lasts while anything holds its `bytes`. Windows cannot delete the file meanwhile."""

    def __init__(self, path: Path) -> None:
        mapped = np.memmap(path, np.uint8, "r")
        self.bytes: Bytes = np.asarray(mapped)
        self._mapping = cast(mmap.mmap, mapped.base)
        self._address: int = self.bytes.ctypes.data

    def positions_of(self, pointers: Iterable[SupportsInt]) -> Ints:
        """Where in the file a library's pointers lead. One that leads elsewhere gets the nearer end."""
        addresses = np.fromiter(map(int, pointers), np.int64)
        return (addresses - self._address).clip(0, len(self.bytes) - 1)

    def fetch(self, starts: Ints, lengths: Ints | int) -> None:
        """Begin reading these parts, unless they seem to be in memory.

        Left to page faults, they would come one after another, each with much around it that is not wanted.
        """
        if hasattr(mmap, "MADV_WILLNEED") and not self.seems_cached(starts):  # Windows has no such advice
            spare = starts % mmap.PAGESIZE
            for start, length in zip((starts - spare).tolist(), (lengths + spare).tolist(), strict=True):
                self._mapping.madvise(mmap.MADV_WILLNEED, start, length)

    def seems_cached(self, starts: Ints) -> bool:
        for start in starts[:: len(starts) // SAMPLED + 1].tolist():
            began = time.perf_counter()
            self._mapping[start]
            if time.perf_counter() - began > FROM_DISK_S:
                return False
        return True
