"""Thread counts. Lookalike spreads its work itself, so each numeric library gets one thread."""

import os
from functools import cache

THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def limit_library_threads() -> None:
    """Limit the libraries that are not loaded yet, here and in child processes."""
    for variable in THREAD_COUNTS:
        os.environ.setdefault(variable, "1")


@cache
def usable_cores() -> int:
    """The number of cores, within the process's affinity and a container's CPU quota."""
    from loky import cpu_count

    return int(cpu_count())
