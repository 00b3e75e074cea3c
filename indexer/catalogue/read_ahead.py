"""Bringing rows of a large catalogue into the system's cache before they are needed. Nothing is returned."""

import json
from concurrent.futures import ThreadPoolExecutor

from indexer.catalogue.catalogue import Catalogue
from models.arrays import Ints

# SQLite waits for one page after another, so only several connections can keep a disk busy.
READERS = 3

_readers = ThreadPoolExecutor(READERS, "read-ahead")


def begin_encodings(catalogue: Catalogue, frame_ids: Ints) -> None:
    """On other threads. A fault is left for the real reading to meet."""
    sql = "SELECT max(substr(keypoints, -1)) FROM encodings WHERE frame IN (SELECT value FROM json_each(?))"
    for reader in range(READERS):
        _readers.submit(catalogue.value, sql, [json.dumps(frame_ids[reader::READERS].tolist())])
