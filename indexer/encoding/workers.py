"""Local worker processes, each replaced if it dies or hangs.

The standard pools cannot do this: one dead worker breaks them whole, and a hung one cannot be stopped.
Pebble's workers share one locked pipe, so one that is killed while it answers can hang the rest for good:
6 runs of 12 hung so, with Pebble 5.2 and results of 2 MB.
"""

import sys
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

from indexer.children import Child, ChildDied, fault_in
from indexer.errors import CollectionError

Task = TypeVar("Task")
Output = TypeVar("Output")

# Tasks handed to a worker at once, so that it has the next one while its last result is being stored.
QUEUED = 4
# Results a worker may finish ahead of a slow task: more keeps it busy for longer, and holds more in memory.
AHEAD = 256
# If so many workers in a row die before their first task, the machine is at fault and the run ends.
MOST_FAILED_STARTS = 3
# Windows cannot wait on more pipes at once.
MOST_ON_WINDOWS = 60
_TICK_S = 0.5


@dataclass(frozen=True)
class Lost:
    """The output of a task that hung its worker, or crashed a worker twice."""

    hung: bool
    was_killed: bool = False


def map_in_workers(
    function: Callable[[Task], Output],
    tasks: Sequence[Task],
    workers: int,
    timeout_s: Callable[[int], float],
    prepare: Callable[[], object],
) -> Iterator[tuple[int, Output | Lost]]:
    """Each task's position and result, from a pool that ends with them."""
    with closing(WorkerPool(function, workers, prepare)) as pool:
        yield from enumerate(pool.map(tasks, timeout_s))


class WorkerPool(Generic[Task, Output]):
    """Processes that run one function. Each first calls `prepare`, whose time and crashes count against no task."""

    def __init__(self, function: Callable[[Task], Output], size: int, prepare: Callable[[], object]) -> None:
        self._function, self._prepare = function, prepare
        self._size = min(size, MOST_ON_WINDOWS) if sys.platform == "win32" else size
        self._workers: list[_Worker] = []
        weakref.finalize(self, _stop, self._workers)

    def map(self, tasks: Sequence[Task], timeout_s: Callable[[int], float]) -> Iterator[Output | Lost]:
        """The outputs in the tasks' order, so that no id depends on timing. `timeout_s` takes a task's position."""
        waiting = deque(range(len(tasks)))
        suspects: set[int] = set()
        finished: dict[int, Output | Lost] = {}
        try:
            while len(self._workers) < min(self._size, len(tasks)):
                self._workers.append(_Worker(self._function, self._prepare))
            for position in range(len(tasks)):
                while position not in finished:
                    self._hand_out(tasks, waiting, position + AHEAD * len(self._workers))
                    finished.update(self._collect(waiting, suspects, timeout_s))
                yield finished.pop(position)
        except BaseException:
            self.close()  # they hold tasks that nobody waits for
            raise

    def close(self) -> None:
        _stop(self._workers)

    def _hand_out(self, tasks: Sequence[Task], waiting: deque[int], before: int) -> None:
        # Near the end a queue would keep one worker busy while the others stand idle.
        for depth in range(QUEUED if len(waiting) > QUEUED * len(self._workers) else 1):
            for worker in self._workers:
                if waiting and waiting[0] < before and len(worker.queue) <= depth:
                    worker.send(waiting[0], tasks[waiting.popleft()])

    def _collect(
        self, waiting: deque[int], suspects: set[int], timeout_s: Callable[[int], float]
    ) -> Iterator[tuple[int, Output | Lost]]:
        """What finishes within a tick. A worker that died or hangs is replaced, and its tasks wait again."""
        waited = _wait_for([worker for worker in self._workers if worker.queue])
        for slot, worker in enumerate(self._workers):
            if not worker.queue:
                continue
            try:
                if worker.child.pipe.poll():
                    yield from worker.receive()
                    continue
                worker.busy_s += waited if worker.ready else 0
                if worker.busy_s < timeout_s(worker.queue[0]):
                    continue
                loss = Lost(hung=True)
            except ChildDied as death:
                loss = Lost(hung=False, was_killed=death.was_killed)
            self._workers[slot] = worker.replacement()
            if worker.ready:
                culprit = worker.queue[0]
                if loss.hung or culprit in suspects:
                    yield worker.queue.popleft(), loss
                suspects.add(culprit)  # one death may be the system's doing, not the task's
            waiting.extendleft(reversed(worker.queue))


def _stop(workers: list["_Worker"]) -> None:
    while workers:
        workers.pop().child.stop()


def _wait_for(workers: list["_Worker"]) -> float:
    """The seconds waited, without any for which the whole run was suspended."""
    start = time.monotonic()
    wait([worker.child.pipe for worker in workers], _TICK_S)
    return min(time.monotonic() - start, _TICK_S)


class _Worker:
    """One child process and its queue of task positions. It is `ready` once `prepare` has returned."""

    def __init__(
        self, function: Callable[[Any], Any], prepare: Callable[[], object], failed_starts: int = 0
    ) -> None:
        self._function, self._prepare, self._failed_starts = function, prepare, failed_starts
        self.queue: deque[int] = deque()
        self.ready = False
        self.busy_s = 0.0
        self.child = Child()
        self.child.send(partial(_begin, function, prepare))

    def send(self, position: int, task: object) -> None:
        self.queue.append(position)
        self.child.send(partial(_perform, task))

    def receive(self) -> Iterator[tuple[int, Any]]:
        self.busy_s = 0
        if self.ready:
            output = self.child.receive()
            yield self.queue.popleft(), output
        elif fault := self.child.receive():
            raise CollectionError(f"A worker could not start: {fault}")
        self.ready = True

    def replacement(self) -> "_Worker":
        self.child.stop()
        failed_starts = 0 if self.ready else self._failed_starts + 1
        if failed_starts == MOST_FAILED_STARTS:
            raise CollectionError(
                f"The workers die as they start (status {self.child.exit_status}). "
                "If memory is short, try fewer --workers."
            )
        return _Worker(self._function, self._prepare, failed_starts)


# A worker is sent its function once. A pipe of macOS or Windows holds 8 KB, and were the queued tasks to fill it
# while the worker is sending a long result, each side would wait for the other for good.
_function: Callable[[Any], Any]


def _begin(function: Callable[[Any], Any], prepare: Callable[[], object]) -> str | None:
    global _function
    _function = function
    return fault_in(prepare)


def _perform(task: object) -> object:
    return _function(task)
