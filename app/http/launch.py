"""Starting the server: its socket, its engine and its scheduler, and stopping them again."""

import gc
import io
import logging
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

import numpy as np

from app import stages
from app.answers.engine import Engine
from app.answers.live_engine import LiveEngine
from app.audit.review import Reviews
from app.http.access import Gate
from app.http.settings import ServerSettings
from app.http.workload import Workload
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from app.upkeep.scheduler import Following, Scheduler
from indexer.catalogue.collection import Collection
from indexer.errors import CollectionError
from indexer.indexes.preloading import preload
from indexer.media import to_jpeg

# After Ctrl-C, how long requests that are under way may take to finish.
SHUTDOWN_TIMEOUT_S = 5
# macOS reports no ceiling, yet may refuse more than this.
MOST_OPEN_FILES = 10_240

log = logging.getLogger("lookalike")


def bind(settings: ServerSettings) -> socket.socket:
    """A socket that is bound but not listening, so that a port in use is reported before a long indexing run."""
    try:
        *kind, _, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(*kind)
        if os.name != "nt":  # where it would allow two servers on one port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "that is no host's name"
        raise CollectionError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. Choose another --port or --host."
        ) from error
    return listener


def launch(
    listener: socket.socket,
    gate: Gate,
    collection: Collection,
    following: Following | None,
    settings: ServerSettings,
    samples: Path | None,
) -> None:
    """Answer until told to stop."""
    _allow_many_open_files()
    background, stopping = ThreadPoolExecutor(1, "start"), Event()
    workload = Workload(settings)
    Thread(target=workload.sandbox.warm_up, daemon=True).start()
    loading = background.submit(lambda: LiveEngine(Engine(collection, settings.scheduler)))
    if not settings.scheduler:
        background.submit(preload, collection, stopping)
    background.submit(lambda: _warm_up(loading.result().engine))
    # The web framework is imported while the model loads.
    import uvicorn

    from app.http import monitoring, windows_loop
    from app.http.guard import Service
    from app.http.server import create_app

    scheduler = Scheduler(collection, following)
    app = create_app(
        Service(loading.result(), settings, gate, workload, scheduler, Reviews(collection), samples)
    )
    stages.listeners.append(monitoring.observe_stage)
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_S,
        **windows_loop.OPTIONS if sys.platform == "win32" else {},
    )
    # uvicorn raises the signal again once it has stopped. Dying of it would leave the catalogue's log behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    gc.freeze()  # or a full collection, through all that was imported, would now and then stall a request
    try:
        with scheduler:
            uvicorn.Server(config).run([listener])
    finally:
        stopping.set()


def _allow_many_open_files() -> None:
    """Raise the usual limit of 256 or 1,024, as each file of a batch waits in a temporary one."""
    if sys.platform != "win32":
        import resource

        allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(ceiling, MOST_OPEN_FILES)), ceiling))


def _warm_up(engine: Engine) -> None:
    """One search, so that the first caller finds the indexes open and the kernels loaded."""
    noise = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    try:
        engine.search(engine.read(io.BytesIO(to_jpeg(noise, 96))), SearchOptions(k=1))
        if engine.text.is_ready:
            engine.search(Query([]), SearchOptions(k=1, text="a photo"))
    except CollectionError as error:
        log.error("%s", error)
