"""The connection to a Dask scheduler, and calls through it to chosen workers."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar

import dask.config
from dask.utils import parse_timedelta
from distributed import Client, Security
from distributed import KilledWorker as KilledWorker
from distributed.comm.core import connect

from indexer.errors import CollectionError, Unavailable

T = TypeVar("T")

# A scheduler that is silent for so long counts as out of reach. A search is refused no sooner.
SCHEDULER_TIMEOUT_S = 5
# A worker's first answer waits for its imports and a cold disk. A frozen worker stalls a search for as long.
WORKER_TIMEOUT_S = 20
_POLL_EVERY_S = 0.25
# While a task runs, the cluster is checked for workers this often. Fetching its result may take longer.
_CHECK_WORKERS_EVERY_S, _FETCH_TIMEOUT_S = 2, 120


class DaskConnection:
    """A client of a Dask scheduler, which reconnects if that restarts. Thread-safe."""

    def __init__(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we report each fault ourselves
        self.address = address
        self._lock = threading.Lock()
        self._client: Any = None
        with_retries(lambda: self.client)

    @property
    def client(self) -> Any:
        with self._lock:
            if self._client is None or self._client.status == "closed":
                self.close()
                self._client = self._connect()
            if self._client.status != "running":
                raise self._unreachable()
            return self._client

    def close(self) -> None:
        if self._client is not None:
            with suppress(OSError):
                self._client.close(SCHEDULER_TIMEOUT_S)
            self._client = None

    def workers(self) -> dict[str, int]:
        """Each worker's address and number of threads. There is at least one."""
        try:
            threads: dict[str, int] = self.client.nthreads(callback_timeout=SCHEDULER_TIMEOUT_S)
        except (OSError, RuntimeError) as error:
            raise self._unreachable() from error
        if not threads:
            raise Unavailable(f"The Dask cluster has no workers. `dask worker {self.address}` starts one.")
        return threads

    def result(self, future: Any) -> Any:
        """Wait for a task's result. Raises KilledWorker if worker after worker died with it."""
        while True:
            try:
                return future.result(_FETCH_TIMEOUT_S if future.done() else _CHECK_WORKERS_EVERY_S)
            except TimeoutError:
                with_retries(self.workers)  # without workers, Dask would wait for ever
            except (CollectionError, KilledWorker):
                raise
            except (CancelledError, OSError) as error:
                raise Unavailable(
                    f"The Dask scheduler at {self.address} was lost. What was stored is safe: run this again."
                ) from error
            except Exception as error:
                raise CollectionError(
                    f"The Dask cluster could not run Lookalike ({error!r}). "
                    "Its scheduler and workers need the same version as this machine."
                ) from error

    def call(
        self, function: Callable[[Any], Awaitable[T]], arguments: Mapping[str, object]
    ) -> dict[str, T | BaseException]:
        """Call the function on each of these workers at once, with that worker's argument.

        The calls bypass Dask's tasks, which would take several times as long and queue behind the encoding.
        """
        client = self.client

        async def call_all() -> list[T | BaseException]:
            calls = (_call(client, worker, function, argument) for worker, argument in arguments.items())
            return await asyncio.gather(*calls, return_exceptions=True)

        try:
            answers = client.sync(call_all, callback_timeout=WORKER_TIMEOUT_S + SCHEDULER_TIMEOUT_S)
        except (OSError, RuntimeError) as error:
            raise self._unreachable() from error
        return dict(zip(arguments, answers, strict=True))

    def _connect(self) -> Any:
        timeout = min(SCHEDULER_TIMEOUT_S, _connect_timeout_s())
        try:
            asyncio.run(_try_connecting(self.address, timeout))
            return Client(self.address, timeout=timeout, set_as_default=False)  # type: ignore[no-untyped-call]
        except OSError as error:
            raise self._unreachable() from error
        except (ValueError, TypeError, RuntimeError) as error:  # a bad address, or one at odds with TLS
            raise CollectionError(
                f"The scheduler's address {self.address!r} cannot be used: {error}. "
                "One looks like tcp://host:8786, or tls://host:8786."
            ) from error

    def _unreachable(self) -> Unavailable:
        return Unavailable(f"The Dask scheduler at {self.address} cannot be reached.")


def with_retries(attempt: Callable[[], T]) -> T:
    """Repeat an attempt that raises Unavailable, until Dask's connect timeout: the cluster may still be starting."""
    deadline = time.monotonic() + _connect_timeout_s()
    while True:
        try:
            return attempt()
        except Unavailable:
            if time.monotonic() > deadline:
                raise
        time.sleep(_POLL_EVERY_S)


def _connect_timeout_s() -> float:
    return float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))


async def _try_connecting(address: str, timeout: float) -> None:
    """Test the address first: a Client that fails on a bad one stalls the exit, and prints a traceback."""
    security = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    comm = await connect(address, timeout, **security)  # type: ignore[no-untyped-call]
    await comm.close()


async def _call(client: Any, worker: str, function: Callable[[Any], Awaitable[T]], argument: object) -> T:
    call = asyncio.ensure_future(client.run(function, argument, workers=[worker]))
    try:
        async with asyncio.timeout(WORKER_TIMEOUT_S):
            # The scheduler would go on dialling a worker that it knows to be dead.
            while (await asyncio.wait([call], timeout=_POLL_EVERY_S))[1]:
                if worker not in await client.nthreads():
                    raise ConnectionError("It has left the cluster.")
        answer: T = call.result()[worker]
        return answer
    finally:
        call.cancel()
