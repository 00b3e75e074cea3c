"""The line to a Dask scheduler, and calls through it to chosen workers."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import dask.config
from dask.utils import parse_timedelta
from distributed import Client, Security
from distributed.comm.core import connect

from indexer.errors import CollectionError, Unavailable

T = TypeVar("T")

# A scheduler that is silent for so long counts as out of reach. A search is refused no sooner.
SCHEDULER_PATIENCE_S = 5
# A worker's first answer waits for its imports and a cold disk. A frozen worker stalls a search for as long.
WORKER_PATIENCE_S = 20
_LOOK_EVERY_S = 0.25


class DaskConnection:
    """Threads may share one. It outlives a restart of the scheduler."""

    def __init__(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # each fault is told once, as ours
        self.address = address
        self._lock = threading.Lock()
        self._client: Any = None
        patiently(lambda: self.client)

    @property
    def client(self) -> Any:
        with self._lock:
            if self._client is None or self._client.status == "closed":
                self.close()
                self._client = self._connect()
            if self._client.status != "running":
                raise self._out_of_reach()
            return self._client

    def close(self) -> None:
        if self._client is not None:
            with suppress(OSError):
                self._client.close(SCHEDULER_PATIENCE_S)
            self._client = None

    def workers(self) -> dict[str, int]:
        """Each one's address and threads. There is at least one."""
        try:
            threads: dict[str, int] = self.client.nthreads(callback_timeout=SCHEDULER_PATIENCE_S)
        except (OSError, RuntimeError) as error:
            raise self._out_of_reach() from error
        if not threads:
            raise Unavailable(f"The Dask cluster has no workers. `dask worker {self.address}` starts one.")
        return threads

    def call(
        self, function: Callable[[Any], Awaitable[T]], arguments: Mapping[str, object]
    ) -> dict[str, T | BaseException]:
        """On each of these workers at once, with its own argument.

        These are no Dask tasks, which would take several times as long and queue behind the encoding.
        """
        client = self.client

        async def call_all() -> list[T | BaseException]:
            calls = (_call(client, worker, function, argument) for worker, argument in arguments.items())
            return await asyncio.gather(*calls, return_exceptions=True)

        try:
            answers = client.sync(call_all, callback_timeout=WORKER_PATIENCE_S + SCHEDULER_PATIENCE_S)
        except (OSError, RuntimeError) as error:
            raise self._out_of_reach() from error
        return dict(zip(arguments, answers, strict=True))

    def _connect(self) -> Any:
        timeout = min(SCHEDULER_PATIENCE_S, _start_patience_s())
        try:
            asyncio.run(_knock(self.address, timeout))
            return Client(self.address, timeout=timeout, set_as_default=False)  # type: ignore[no-untyped-call]
        except OSError as error:
            raise self._out_of_reach() from error
        except (ValueError, TypeError, RuntimeError) as error:  # a bad address, or one at odds with TLS
            raise CollectionError(
                f"The scheduler's address {self.address!r} cannot be used: {error}. "
                "One looks like tcp://host:8786, or tls://host:8786."
            ) from error

    def _out_of_reach(self) -> Unavailable:
        return Unavailable(f"The Dask scheduler at {self.address} cannot be reached.")


def patiently(attempt: Callable[[], T]) -> T:
    """For a cluster that may still be starting."""
    deadline = time.monotonic() + _start_patience_s()
    while True:
        try:
            return attempt()
        except Unavailable:
            if time.monotonic() > deadline:
                raise
        time.sleep(_LOOK_EVERY_S)


def _start_patience_s() -> float:
    return float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))


async def _knock(address: str, timeout: float) -> None:
    """A Client that fails on a bad address stalls the exit, and prints a traceback."""
    security = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    comm = await connect(address, timeout, **security)  # type: ignore[no-untyped-call]
    await comm.close()


async def _call(client: Any, worker: str, function: Callable[[Any], Awaitable[T]], argument: object) -> T:
    call = asyncio.ensure_future(client.run(function, argument, workers=[worker]))
    try:
        async with asyncio.timeout(WORKER_PATIENCE_S):
            # The scheduler would go on dialling a worker that it knows to be dead.
            while (await asyncio.wait([call], timeout=_LOOK_EVERY_S))[1]:
                if worker not in await client.nthreads():
                    raise ConnectionError("It has left the cluster.")
        answer: T = call.result()[worker]
        return answer
    finally:
        call.cancel()
