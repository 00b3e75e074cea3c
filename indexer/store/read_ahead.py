"""Bringing rows of a large catalogue into the system's cache before they are needed. Nothing is returned."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from indexer.store import contents, records
from indexer.store.catalogue import Catalogue
from models.arrays import Ints

# SQLite waits for one page after another, so only several connections can keep a disk busy.
READERS = 3
# A page of a table or an index holds more rows than this, so reading one row in so many meets nearly every page.
ROWS_APART = 16
_BATCH = 256

_readers = ThreadPoolExecutor(READERS, "read-ahead")


def begin_encodings(catalogue: Catalogue, frame_ids: Ints) -> None:
    """On other threads. A fault is left for the real reading to meet."""
    sql = "SELECT max(substr(keypoints, -1)) FROM encodings WHERE frame IN (SELECT value FROM json_each(?))"
    for reader in range(READERS):
        _readers.submit(catalogue.value, sql, [json.dumps(frame_ids[reader::READERS].tolist())])


def descriptions(catalogue: Catalogue, stopping: Event) -> None:
    """What results say of their images."""
    frame_ids = range(1, contents.last_frame_id(catalogue) + 1, ROWS_APART)
    for start in range(0, len(frame_ids), _BATCH):
        if stopping.is_set():
            return
        records.by_frame_ids(catalogue, frame_ids[start : start + _BATCH])
