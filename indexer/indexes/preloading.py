"""Bringing the indexes into memory in one sweep. Left to searches, that takes hundreds of slow ones."""

import mmap
from contextlib import suppress
from pathlib import Path
from threading import Event

import numpy as np

from indexer.indexes.derived import names_in_use
from indexer.store import read_ahead
from indexer.store.collection import Collection


def preload(collection: Collection, stopping: Event) -> None:
    """Into the system's cache, which keeps what it has room for."""
    for name in names_in_use(collection.catalogue):
        for file in (collection.derived / name).glob("*"):
            if stopping.is_set():
                return
            with suppress(OSError, ValueError):  # just replaced, or damaged, which a search will report
                _touch_every_page(file)
    read_ahead.descriptions(collection.catalogue, stopping)


def _touch_every_page(path: Path) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        # Where Linux has them for files, huge pages spare a search's scattered reads their page faults.
        with suppress(AttributeError, OSError):
            mapped.madvise(mmap.MADV_HUGEPAGE)
        np.frombuffer(mapped, np.uint8)[:: mmap.PAGESIZE].max()
