"""What a Dask worker keeps from one call to the next.

It lets go by itself, since an indexer or a server that was killed cannot tell it to.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

SWEEP_EVERY_S = 2

_things: dict[tuple[Path, Hashable], tuple[Any, float]] = {}


def kept(directory: Path, load: Callable[[Path], T], idle_s: float, variant: Hashable = None) -> T:
    """Loaded once, and held until its directory is removed or nobody has asked for it in `idle_s`."""
    _start_sweeping()
    key = directory, variant
    thing: T = entry[0] if (entry := _things.get(key)) else load(directory)
    _things[key] = thing, time.monotonic() + idle_s
    return thing


@cache
def _start_sweeping() -> None:
    def keep_sweeping() -> None:
        while True:
            time.sleep(SWEEP_EVERY_S)
            _sweep()

    threading.Thread(target=keep_sweeping, daemon=True).start()


def _sweep() -> None:
    for key, (_, expiry) in _things.copy().items():
        # Unlike Path's own, this takes a drive's fault for absence.
        if time.monotonic() > expiry or not os.path.isdir(key[0]):  # noqa: PTH112
            _things.pop(key, None)
