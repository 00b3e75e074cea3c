"""How much the server takes on at once, and the threads that do it."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from app import stages
from app.http.sandbox import MOST_SLOW, Sandbox, Sandboxed
from app.http.settings import ServerSettings
from indexer.encoding.jobs import ORDINARY_PIXELS
from indexer.errors import Unavailable
from indexer.media import OverBudget, TooLarge
from indexer.media.decoder import Decoder

T = TypeVar("T")

# Some decoders hold a whole file in memory, so files larger than this take turns.
ORDINARY_BYTES = 64_000_000
# Uploads wait in the temporary directory: so many of the largest size, between them.
LARGEST_UPLOADS_AT_ONCE = 4
# A sender that falls silent for this long gives up its place.
SILENCE_S = 30
# Edits only copy a file and wait for the catalogue.
EDIT_THREADS = 4


class Workload:
    """The queue and thread pools of costly requests. Use it on the event loop. Cheap routes never wait here."""

    def __init__(self, settings: ServerSettings) -> None:
        self.requests = 0
        self._bytes = 0
        self._settings = settings
        self._pixel_budget = settings.max_megapixels * 10**6
        self.sandbox = Sandbox(settings.threads)
        self._ordinary = ThreadPoolExecutor(settings.threads + MOST_SLOW, "answer")
        # Files of batches queue here first, so that a single request never waits behind more than one a thread.
        self.batch_places = asyncio.Semaphore(settings.threads)
        self._large = ThreadPoolExecutor(1, "large")
        self._edits = ThreadPoolExecutor(EDIT_THREADS, "edit")

    async def run(self, work: Callable[[Decoder], T], size: int, receive: Receive) -> T:
        """Call `work` with the means to decode its files, which have `size` bytes.

        What needs more pixels than is ordinary starts again on a thread of its own, one such file at a time.
        """
        gone = threading.Event()
        watching = asyncio.create_task(_watch_for_disconnect(receive, gone))
        try:
            with suppress(OverBudget):
                if size <= ORDINARY_BYTES:
                    ordinary = min(ORDINARY_PIXELS, self._pixel_budget)
                    return await _queued(self._ordinary, self._in_turn(work, ordinary, gone))
            return await _queued(self._large, self._in_turn(work, self._pixel_budget, gone))
        except OverBudget as needed:
            raise TooLarge(
                f"Decoding the file would hold {needed.pixels / 10**6:,.0f} megapixels at once, "
                f"and this server's limit is {self._settings.max_megapixels:,}."
            ) from None
        finally:
            gone.set()  # the server may be stopping
            watching.cancel()

    def _in_turn(
        self, work: Callable[[Decoder], T], pixel_budget: int, gone: threading.Event
    ) -> Callable[[], T]:
        queued_at = time.perf_counter()

        def begin() -> T:
            with self.sandbox.turns:
                stages.report("queue", queued_at)
                if gone.is_set():
                    raise Unavailable("The caller has gone.")
                return work(Sandboxed(pixel_budget, sandbox=self.sandbox, gone=gone))

        return begin

    async def edit(self, work: Callable[[], T]) -> T:
        return await _queued(self._edits, stages.timed("write")(work))

    @contextmanager
    def admitted(self, receive: Receive, declared_bytes: int, most_bytes: int) -> Iterator[Receive]:
        """A place for one request, and the means to receive its body within the limits."""
        received = 0

        def check(size: int) -> None:
            if size > most_bytes:
                raise HTTPException(
                    413, f"The request is larger than the limit of {most_bytes // 10**6:,} MB."
                )

        async def receive_within_limits() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(SILENCE_S):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(
                    408, f"Nothing more of the request came for {SILENCE_S} seconds."
                ) from None
            size = len(message.get("body", b""))
            received += size
            self._bytes += size
            check(received)
            if self._bytes > LARGEST_UPLOADS_AT_ONCE * self._settings.max_upload_mb * 10**6:
                raise HTTPException(503, "The server is holding too many large uploads; try again shortly.")
            return message

        check(declared_bytes)
        if self.requests >= self._settings.threads + self._settings.max_waiting:
            raise HTTPException(503, "Too many requests are waiting; try again shortly.")
        self.requests += 1
        try:
            yield receive_within_limits
        finally:
            self.requests -= 1
            self._bytes -= received


async def _queued(threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(threads, work)


async def _watch_for_disconnect(receive: Receive, gone: threading.Event) -> None:
    """Set `gone` when the caller disconnects. The body must have been read."""
    while (await receive())["type"] != "http.disconnect":
        pass
    gone.set()
