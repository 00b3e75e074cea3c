"""Decoding callers' files in child processes, within limits of time and memory, so that none can stall a server."""

import io
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, TypeVar

from indexer.children import Child, ChildDied
from indexer.errors import Unavailable
from indexer.media import Damaged, TooLarge
from indexer.media.decoder import Decoder, load_decoders, read_within

T = TypeVar("T")

# A file that takes longer than this to decode gives its turn to other requests, and goes on beside them.
SLOW_FROM_S = 0.5
MOST_SLOW = 8
# Decoding is abandoned after TIMEOUT_S, plus the file's size at this rate.
TIMEOUT_S = 20
SLOWEST_BYTES_A_SECOND = 2_000_000
# A child's memory limit: a base, so much for each pixel of its budget, and twice the file's size.
BASE_BYTES = 1_500_000_000
BYTES_A_PIXEL = 16
# An upload this small is still in memory, and sending its bytes is quicker than making a file of it.
SMALL_UPLOAD_BYTES = 1 << 20
_LOOK_EVERY_S = 0.05


class Sandbox:
    """The children that decode, and the `turns`, of which a request holds one while it is being answered."""

    def __init__(self, threads: int) -> None:
        self.turns = threading.Semaphore(threads)
        self._most_idle = threads
        self._slow_places = threading.Semaphore(MOST_SLOW)
        self._idle: deque[Child] = deque()

    def warm_up(self) -> None:
        self._idle.append(_new_child())

    def decode(
        self, read: Callable[[BinaryIO], T], file: BinaryIO, pixel_budget: int, gone: threading.Event
    ) -> T:
        """Run `read` in a child. The caller holds a turn."""
        position, size = file.tell(), file.seek(0, os.SEEK_END)
        file.seek(position)
        most_bytes = BASE_BYTES + BYTES_A_PIXEL * pixel_budget + 2 * size
        is_in_memory = isinstance(file, SpooledTemporaryFile) and size <= SMALL_UPLOAD_BYTES
        with (_copied if is_in_memory else _shared)(file) as lent, self._child() as child:
            child.send(partial(read_within, most_bytes, read), lent)
            if not child.pipe.poll(SLOW_FROM_S):
                with self._turn_released(child):
                    _wait_for(child, TIMEOUT_S + size / SLOWEST_BYTES_A_SECOND, gone)
            outcome: T | Exception = child.receive()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    @contextmanager
    def _child(self) -> Iterator[Child]:
        """An idle child or a new one. It is killed after any error."""
        child = self._take_idle() or _new_child()
        try:
            yield child
        except BaseException as error:
            child.stop()
            if isinstance(error, ChildDied):
                raise (
                    MemoryError() if error.was_killed else Damaged("The file crashed the decoder.")
                ) from error
            raise
        if len(self._idle) < self._most_idle:
            self._idle.append(child)
        else:
            child.stop()

    def _take_idle(self) -> Child | None:
        while True:
            try:
                child = self._idle.pop()
            except IndexError:
                return None
            if child.exit_status is None:
                return child
            child.stop()

    @contextmanager
    def _turn_released(self, child: Child) -> Iterator[None]:
        """Give the request's turn to another while a slow file decodes. Raises if too many are slow."""
        if not self._slow_places.acquire(blocking=False):
            raise Unavailable("Too many slow files are being decoded; try again shortly.")
        self.turns.release()
        try:
            yield
        except BaseException:
            child.stop()  # at once, not after the wait for a turn
            raise
        finally:
            self.turns.acquire()
            self._slow_places.release()


@dataclass(frozen=True, kw_only=True)
class Sandboxed(Decoder):
    """One request's decoder. `gone` is set if its caller disconnects."""

    sandbox: Sandbox
    gone: threading.Event

    def run(self, read: Callable[[BinaryIO], T], file: BinaryIO) -> T:
        return self.sandbox.decode(read, file, self.pixel_budget or 0, self.gone)


@contextmanager
def _copied(file: BinaryIO) -> Iterator[BinaryIO]:
    """A copy for a child to read. Here and below, the file keeps its position."""
    position = file.tell()
    file.seek(0)
    try:
        yield io.BytesIO(file.read())
    finally:
        file.seek(position)


@contextmanager
def _shared(file: BinaryIO) -> Iterator[BinaryIO]:
    descriptor = file.fileno()
    file.flush()
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    try:
        yield file
    finally:
        os.lseek(descriptor, position, os.SEEK_SET)  # where its buffer here believes it to be


def _new_child() -> Child:
    child = Child()
    child.send(load_decoders)
    child.receive()
    return child


def _wait_for(child: Child, timeout_s: float, gone: threading.Event) -> None:
    deadline = time.monotonic() + timeout_s
    while not child.pipe.poll(_LOOK_EVERY_S):
        if gone.is_set():
            raise Unavailable("The caller has gone.")
        if time.monotonic() > deadline:
            raise TooLarge(f"Decoding the file takes longer than the limit of {timeout_s:.0f} seconds.")
