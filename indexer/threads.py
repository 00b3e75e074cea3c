"""Lookalike spreads work over processes and threads itself. The numeric libraries would each add a pool."""

import os
from functools import cache

THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def limit_library_threads() -> None:
    """It holds for the libraries not yet loaded, and for child processes."""
    for variable in THREAD_COUNTS:
        os.environ.setdefault(variable, "1")


@cache
def usable_cores() -> int:
    """Within the process's affinity and a container's CPU quota."""
    from loky import cpu_count

    return int(cpu_count())
