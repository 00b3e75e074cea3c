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
        """Whether it got SIGKILL, as when memory runs out. Otherwise it crashed."""


class Child:
    """A process that runs the calls sent to it, in order. It ends with its parent, and ignores Ctrl-C."""

    def __init__(self) -> None:
        # multiprocessing forbids a daemon to have children, which could outlive it. Ours end with their parent.
        multiprocessing.current_process().daemon = False
        context = multiprocessing.get_context("spawn")  # a fork would inherit locks and threads
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs, _ctrl_c_blocked():
            self._process.start()

    @property
    def exit_status(self) -> int | None:
        return self._process.exitcode

    def send(self, call: Callable[..., object], file: BinaryIO | None = None) -> None:
        """Queue a call, passing it the open `file` if there is one. Reading it there moves its position here too.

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
    """Run a call, and return its error message, or None if it succeeded."""
    try:
        call()
    except Exception as error:
        return str(error) or type(error).__name__
    return None


def yield_to_searches() -> None:
    """Lower this process's priority, so that a server's searches come first."""
    if hasattr(os, "nice"):
        os.nice(5)


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Block SIGINT. A child inherits that, and so prints no traceback if interrupted during its imports."""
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
    """Raise glibc's trim threshold (twice the largest block freed), so that each picture reuses the last's pages."""
    bytes(16 << 20)


def _end_with_parent() -> None:
    """Even a child that hangs must not outlive a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
