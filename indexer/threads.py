"""Lookalike spreads work over processes and threads itself. The numeric libraries would each add a pool."""

import os

THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def limit_library_threads() -> None:
    """It holds for the libraries not yet loaded, and for child processes."""
    for variable in THREAD_COUNTS:
        os.environ.setdefault(variable, "1")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
