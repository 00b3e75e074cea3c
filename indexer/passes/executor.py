"""Where a pass's tasks run: on this machine, or on Dask's workers if the workforce names a scheduler.

Functions must stand at a module's top level, and tasks and outputs must pickle. Outputs come in the tasks' order.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from indexer.encoding.kept import kept
from indexer.encoding.workers import Lost, WorkerPool
from indexer.errors import Unavailable
from indexer.sync.update import Workforce
from indexer.threads import limit_library_threads

Task = TypeVar("Task")
Output = TypeVar("Output")

# Tasks submitted ahead for each thread, so that none stands idle while results are stored.
TASKS_AHEAD = 4
# How long a worker keeps an unused model or process. Each takes a second or two to load again.
IDLE_S = 60


def in_threads(
    function: Callable[[Task], Output], tasks: Iterable[Task], workforce: Workforce
) -> Generator[Output, None, None]:
    """For work that cannot crash or hang, such as a model's on our own thumbnails. Tasks are drawn as needed."""
    if workforce.scheduler:
        yield from _on_cluster(function, tasks, workforce.scheduler)
        return
    pool = ThreadPoolExecutor(workforce.workers, "pass")
    try:
        for future in _submitted(lambda task: pool.submit(function, task), tasks, lambda: workforce.workers):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_processes(
    function: Callable[[Task], Output],
    tasks: Sequence[Task],
    workforce: Workforce,
    prepare: Callable[[], object] = int,
) -> Generator[Output | Lost, None, None]:
    """For work on users' files. A task that crashes its process, or outlasts the workforce's timeout, is Lost.

    Each process first calls `prepare`, which may load a model.
    """
    if not tasks:
        return
    if workforce.scheduler:
        isolated = partial(_in_own_process, function, prepare, workforce.timeout_s)
        yield from _on_cluster(isolated, tasks, workforce.scheduler)
        return
    with closing(WorkerPool(function, workforce.workers, prepare)) as pool:
        yield from pool.map(tasks, lambda _: workforce.timeout_s)


def _on_cluster(
    function: Callable[[Task], Output], tasks: Iterable[Task], address: str
) -> Generator[Output, None, None]:
    from indexer.cluster.connection import DaskConnection, KilledWorker, with_retries

    with closing(DaskConnection(address)) as cluster:
        try:
            for future in _submitted(
                lambda task: cluster.client.submit(function, task, pure=False),
                tasks,
                lambda: sum(with_retries(cluster.workers).values()),  # workers may come and go
            ):
                yield cluster.result(future)
        except KilledWorker as error:
            raise Unavailable("The Dask workers keep dying. Each needs at least 1 GB of memory.") from error


def _submitted(
    submit: Callable[[Task], Any], tasks: Iterable[Task], threads: Callable[[], int]
) -> Generator[Any, None, None]:
    """Each task's future, once enough later tasks have been submitted to keep the threads busy."""
    pending: deque[Any] = deque()
    for task in tasks:
        most = TASKS_AHEAD * threads()
        pending.append(submit(task))
        while len(pending) > most:
            yield pending.popleft()
    yield from pending


def _in_own_process(
    function: Callable[[Task], Output], prepare: Callable[[], object], timeout_s: float, task: Task
) -> Output | Lost:
    """This runs on a Dask worker, where each thread keeps one child process."""
    limit_library_threads()
    pool = kept((function, prepare, threading.get_ident()), lambda: WorkerPool(function, 1, prepare), IDLE_S)
    [output] = pool.map([task], lambda _: timeout_s)
    return output
