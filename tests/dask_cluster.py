"""A real Dask scheduler and its workers, started by Dask's own commands, on loopback."""

import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from distributed import Client

from tests.running import environment, free_port, wait_until

REPOSITORY = Path(__file__).resolve().parents[1]
QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    """`home` is its processes' working directory, and holds their log."""

    def __init__(self, home):
        self.home, self.port, self.workers = home, free_port(), []
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.start_scheduler()

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", "--port", self.port)

    def staff(self, count, *options):
        """Start workers until there are so many, and wait for them."""
        while len(self.workers) < count:
            self.workers.append(self._start("worker", self.address, "--nthreads", 1, *options))
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def kill(self, process):
        """With its children, as if its machine had lost power."""
        for member in family(process):
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
        if process in self.workers:
            self.workers.remove(process)

    def close(self):
        for process in [*self.workers, self.scheduler]:
            self.kill(process)

    def _start(self, *arguments):
        line = [sys.executable, "-m", "dask", *map(str, arguments), *QUIET]
        env = environment(PYTHONPATH=str(REPOSITORY), DASK_TEMPORARY_DIRECTORY=str(self.home))
        with (self.home / "log").open("a") as log:
            return psutil.Popen(line, stdout=log, stderr=log, cwd=self.home, env=env)


def family(process):
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


@contextmanager
def dask_cluster():
    """With no workers yet."""
    with tempfile.TemporaryDirectory() as home, closing(DaskCluster(Path(home))) as cluster:
        yield cluster
