"""Bringing the indexes into memory in one sweep. Left to searches, that takes hundreds of slow ones."""

import mmap
from contextlib import suppress
from pathlib import Path
from threading import Event

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import names_in_use
from indexer.filters import store as filtered

# A page of a table or an index holds more rows than this, so reading one row in so many meets nearly every page.
ROWS_APART = 16
_BATCH = 256


def preload(collection: Collection, stopping: Event) -> None:
    """Read the indexes into the system's cache, which keeps what it has room for."""
    for name in names_in_use(collection.catalogue):
        for file in (collection.derived / name).glob("*"):
            if stopping.is_set():
                return
            with suppress(OSError, ValueError):  # just replaced, or damaged, which a search will report
                _touch_every_page(file)
    _read_descriptions(collection.catalogue, stopping)


def _touch_every_page(path: Path) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        # Where Linux has them for files, huge pages spare a search's scattered reads their page faults.
        with suppress(AttributeError, OSError):
            mapped.madvise(mmap.MADV_HUGEPAGE)
        np.frombuffer(mapped, np.uint8)[:: mmap.PAGESIZE].max()


def _read_descriptions(catalogue: Catalogue, stopping: Event) -> None:
    """Read the catalogue pages from which results are described."""
    frame_ids = range(1, contents.last_frame_id(catalogue) + 1, ROWS_APART)
    for start in range(0, len(frame_ids), _BATCH):
        if stopping.is_set():
            return
        filtered.by_frame_ids(catalogue, frame_ids[start : start + _BATCH])
