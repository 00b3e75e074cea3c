"""Local worker processes, each replaced if it dies or hangs.

The standard pools cannot do this: one dead worker breaks them whole, and a hung one cannot be stopped.
"""

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

# Tasks handed to a worker at once, so that it has the next one while its last result is being stored.
QUEUED = 4


@dataclass(frozen=True)
class Lost:
    """In place of a result: the task hung its worker, or killed one twice."""

    hung: bool


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_workers(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    workers: int,
    patience_s: Callable[[int], float],
) -> Iterator[tuple[int, Result | Lost]]:
    """Each task's position and result, as they finish. `patience_s` gives a position its time limit."""
    waiting = deque(range(len(tasks)))
    suspects: set[int] = set()
    pool = [_Worker(function) for _ in range(min(workers, len(tasks)))]
    try:
        while waiting or any(worker.queue for worker in pool):
            # Near the end a queue would keep one worker busy while the others stand idle.
            for depth in range(QUEUED if len(waiting) > QUEUED * len(pool) else 1):
                for worker in pool:
                    if waiting and len(worker.queue) <= depth:
                        worker.send(waiting[0], tasks[waiting.popleft()])
            wait([worker.pipe for worker in pool if worker.queue], timeout=0.5)
            for slot, worker in enumerate(pool):
                if not worker.queue:
                    continue
                try:
                    if worker.pipe.poll():
                        yield worker.receive()
                        continue
                    if time.monotonic() - worker.since < patience_s(worker.queue[0]):
                        continue
                    hung = True
                except (EOFError, ConnectionError):
                    hung = False
                worker.stop()
                pool[slot] = _Worker(function)
                culprit = worker.queue[0]
                if hung or culprit in suspects:
                    yield worker.queue.popleft(), Lost(hung)
                suspects.add(culprit)  # one death may be the system's doing, not the task's
                waiting.extendleft(reversed(worker.queue))
    finally:
        for worker in pool:
            worker.stop()


class _Worker:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit locks and threads
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self._function = function
        self.queue: deque[int] = deque()
        self.since = time.monotonic()

    def send(self, position: int, task: object) -> None:
        if not self.queue:
            self.since = time.monotonic()
        self.queue.append(position)
        with suppress(ConnectionError):  # receiving will find that it has died
            self.pipe.send((self._function, task))

    def receive(self) -> tuple[int, Any]:
        result, error = self.pipe.recv()
        if error:
            raise error
        self.since = time.monotonic()
        return self.queue.popleft(), result

    def stop(self) -> None:
        self._process.kill()
        self._process.join(5)
        self.pipe.close()


def _work(pipe: Connection) -> None:
    """Ends when the pipe closes, so no worker outlives an indexer that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    with suppress(EOFError, ConnectionError):
        while True:
            function, task = pipe.recv()
            try:
                result = function(task)
            except Exception as error:
                pipe.send((None, error))
            else:
                pipe.send((result, None))
