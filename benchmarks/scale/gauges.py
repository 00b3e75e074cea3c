"""Time and memory, and the disk's cache."""

import os
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path


def timed(task, *arguments):
    """Milliseconds, and the result."""
    began = time.perf_counter()
    result = task(*arguments)
    return 1000 * (time.perf_counter() - began), result


def own_memory_mb(process="self"):
    """Mapped files aside, which the system takes back when it needs the room."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) // 1024


@contextmanager
def costs(name):
    """A dict that will hold what the block cost. Memory is sampled a hundred times a second."""
    figures, ended = defaultdict(int), threading.Event()

    def watch():
        while not ended.wait(0.01):
            figures[f"{name}, peak MB"] = max(figures[f"{name}, peak MB"], own_memory_mb())

    watcher, wall, processor = (
        threading.Thread(target=watch, daemon=True),
        time.monotonic(),
        time.process_time(),
    )
    watcher.start()
    yield figures
    figures |= {f"{name}, s": time.monotonic() - wall, f"{name}, CPU s": time.process_time() - processor}
    ended.set()
    watcher.join()


def files_in(root):
    return [path for path in root.rglob("*") if path.is_file()]


def forget_cached(root):
    os.sync()  # or pages not yet written would stay
    for path in files_in(root):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
