"""An indexer's progress on standard error: one live line in a terminal, and a line now and then in a log."""

import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from indexer.progress import Progress

# Seconds between two reports.
IN_A_TERMINAL_S = 0.2
IN_A_LOG_S = 10


@contextmanager
def showing_progress() -> Iterator[Progress]:
    line = _ProgressLine()
    try:
        yield line
    finally:
        line.clear()


class _ProgressLine:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._stage = ""
        self._first: tuple[float, int] | None = None
        self._shown_at = -math.inf
        self._width = 0

    def __call__(self, stage: str, done: int = 0, total: int = 0) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._first, self._shown_at = stage, None, -math.inf
        if done and not self._first:  # the rate is counted from here, when the workers have started
            self._first = now, done
        if done == total or now - self._shown_at >= (IN_A_TERMINAL_S if self._live else IN_A_LOG_S):
            self._shown_at = now
            self._show(f"{stage}: {done:,} of {total:,}{self._pace(now, done, total)}" if total else stage)

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)
            self._width = 0

    def _pace(self, now: float, done: int, total: int) -> str:
        since, before = self._first or (now, done)
        if done == before or now == since:
            return ""
        rate = (done - before) / (now - since)
        return f", {rate:,.1f} a second, {timedelta(seconds=round((total - done) / rate))} left"

    def _show(self, line: str) -> None:
        if self._live:
            line = line[: shutil.get_terminal_size().columns - 1]
            self._width = max(self._width, len(line))
            print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)
