"""Timing the stages of an answer, for whoever cares to listen."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Each is told a stage's name and its seconds. The server adds one, and the command line none.
listeners: list[Callable[[str, float], None]] = []


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Also a decorator. Stages may overlap, on other threads or one within another."""
    began = time.perf_counter()
    try:
        yield
    finally:
        report(stage, began)


def report(stage: str, began: float) -> None:
    """A stage has just ended. `began` is by `time.perf_counter`."""
    for listener in listeners:
        listener(stage, time.perf_counter() - began)
