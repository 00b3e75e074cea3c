"""Locks between processes, which the system frees if their holder dies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.errors import Unavailable

# Timeouts. `is_locked` holds a lock for a moment, so even a caller that will not queue waits briefly.
FOR_EVER = -1
BRIEFLY = 0.5

# `is_locked` takes the lock for a moment, so two threads must not probe at once.
_probing = threading.Lock()


@contextmanager
def locked(
    file: Path, timeout_s: float = FOR_EVER, refusal: str = "", retry_s: float = 0.05
) -> Iterator[None]:
    """Hold a file lock. Raises Unavailable with the `refusal` after the timeout."""
    from filelock import FileLock, Timeout  # slow to import, and most commands take no lock

    lock = FileLock(file)
    try:
        lock.acquire(timeout_s, retry_s)
    except Timeout:
        raise Unavailable(refusal) from None
    try:
        yield
    finally:
        lock.release()


def is_locked(file: Path) -> bool:
    try:
        with _probing, locked(file, timeout_s=0):
            return False
    except Unavailable:
        return True
