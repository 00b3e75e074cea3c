"""Child processes, for work that may crash, hang or hold much memory. Each may be killed at any moment."""

import io
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import reduction, resource_tracker
from multiprocessing.connection import Connection
from typing import Any, BinaryIO

if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _send_descriptor(pipe: Connection, descriptor: int, pid: int) -> None:
        """Python's `send_handle` would pass on the right to write, and none to read."""
        pipe.send(reduction.DupHandle(msvcrt.get_osfhandle(descriptor), _winapi.FILE_GENERIC_READ, pid))

    def _receive_descriptor(pipe: Connection) -> int:
        return msvcrt.open_osfhandle(pipe.recv().detach(), os.O_RDONLY)

else:
    _send_descriptor, _receive_descriptor = reduction.send_handle, reduction.recv_handle


class ChildDied(ChildProcessError):
    def __init__(self, exit_status: int | None) -> None:
        super().__init__("Its process died.")
        self.was_killed = exit_status == -9
        """From outside, which is what the system does when memory runs out. Otherwise it crashed."""


class Child:
    """It makes the calls that it is sent, in order. It ends with its parent, and leaves Ctrl-C to it."""

    def __init__(self) -> None:
        # A daemon may have no children, lest they outlive it. These never do.
        multiprocessing.current_process().daemon = False
        context = multiprocessing.get_context("spawn")  # a fork would inherit locks and threads
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs, _deaf_to_ctrl_c():
            self._process.start()

    @property
    def exit_status(self) -> int | None:
        return self._process.exitcode

    def send(self, call: Callable[..., object], file: BinaryIO | None = None) -> None:
        """The call is given the open `file`, if there is one. Reading it there moves its position here too.

        A file in memory is copied.
        """
        if isinstance(file, io.BytesIO):
            call, file = partial(call, file), None
        # Receiving will find that it has died. Windows then denies access, and macOS misses its acknowledgement.
        with suppress(ConnectionError, PermissionError, RuntimeError):
            self.pipe.send((call, file is not None))
            if file is not None:
                _send_descriptor(self.pipe, file.fileno(), self._process.pid or 0)

    def receive(self) -> Any:
        """What the oldest call returned. A call that raises an exception ends the child."""
        try:
            return self.pipe.recv()
        except (EOFError, OSError) as error:
            self._process.join(5)
            raise ChildDied(self.exit_status) from error

    def stop(self) -> None:
        self._process.kill()
        self._process.join(5)
        self.pipe.close()


def fault_in(call: Callable[[], object]) -> str | None:
    """For a call that is made for its effect: why it failed, if it did."""
    try:
        call()
    except Exception as error:
        return str(error) or type(error).__name__
    return None


def yield_to_searches() -> None:
    """For a child that works behind a server."""
    if hasattr(os, "nice"):
        os.nice(5)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A process started within inherits this, and so prints no traceback if interrupted during its imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # starting it later would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _keep_freed_memory()
    with suppress(EOFError, ConnectionError):
        while True:
            call, has_file = pipe.recv()
            if has_file:
                with os.fdopen(_receive_descriptor(pipe), "rb") as file:
                    pipe.send(call(file))
            else:
                pipe.send(call())


def _keep_freed_memory() -> None:
    """glibc keeps twice the largest block yet freed. It returns the rest, which each picture would fault in again."""
    bytes(16 << 20)


def _end_with_parent() -> None:
    """Even a child that hangs must not outlive a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
