"""A process's cache of what is slow to load, such as a model on a Dask worker.

Entries expire by themselves, since an indexer or a server that was killed cannot release them.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

SWEEP_EVERY_S = 2


@dataclass
class _Entry:
    directory: Path | None
    expires_at: float = float("inf")
    value: Any = None
    loading: threading.Lock = field(default_factory=threading.Lock)


_entries: dict[Hashable, _Entry] = {}


def kept(key: Hashable, load: Callable[[], T], idle_s: float, directory: Path | None = None) -> T:
    """Loaded once, and held until nobody has asked for it in `idle_s`, or its `directory` is removed. Thread-safe."""
    _start_sweeping()
    entry = _entries.setdefault(key, _Entry(directory))
    with entry.loading:
        value: T = load() if entry.value is None else entry.value
        entry.value, entry.expires_at = value, time.monotonic() + idle_s
    return value


@cache
def _start_sweeping() -> None:
    def keep_sweeping() -> None:
        while True:
            time.sleep(SWEEP_EVERY_S)
            _sweep()

    threading.Thread(target=keep_sweeping, daemon=True).start()


def _sweep() -> None:
    for key, entry in _entries.copy().items():
        # Unlike `Path.is_dir`, this raises no error when a drive fails.
        is_gone = entry.directory is not None and not os.path.isdir(entry.directory)  # noqa: PTH112
        if not entry.loading.locked() and (is_gone or time.monotonic() > entry.expires_at):
            _entries.pop(key, None)
