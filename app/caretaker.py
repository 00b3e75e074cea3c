"""Keeping a served collection in order: rebuilding what edits have outdated, and following folders.

Each job runs in a child process, which gives back its memory when it ends and cannot stall a search.
"""

import logging
import math
import multiprocessing
import os
import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Self

from indexer.catalogue import Catalogue
from indexer.collection import Collection
from indexer.derived import Published
from indexer.errors import CollectionError
from indexer.folders import known_folders

LOOK_EVERY_S = 0.5
# A rebuild waits for a pause in the writes, so that one serves a whole burst,
QUIET_S = 1.5
# but no longer than this, nor for more frames than searches can cheaply hold in memory.
LONGEST_WAIT_S = 30
LONGEST_TAIL = 300
# Following a folder that does not change takes a twentieth of one core, at most.
RESTS_A_SCAN = 20
LEAST_SCAN_REST_S = 3
# The rest after a failure doubles from the first of these to the second.
BACKOFF_S = (5, 600)

log = logging.getLogger("lookalike")


@dataclass(frozen=True)
class Marks:
    """How far the catalogue has come, or how far what is derived from it has."""

    last_frame: int
    label_edits: int
    location_edits: int

    @classmethod
    def written(cls, catalogue: Catalogue) -> Self:
        last_frame = catalogue.value("SELECT max(id) FROM frames") or 0
        return cls(last_frame, catalogue.get("label_edits"), catalogue.get("location_edits"))

    @classmethod
    def published(cls, catalogue: Catalogue) -> Self:
        published = Published.read(catalogue)
        return cls(published.last_frame, published.label_edits, published.location_edits)

    def ahead_of(self, other: Self) -> bool:
        return any(own > vars(other)[name] for name, own in vars(self).items())


class Backlog:
    """Decides when a rebuild is due."""

    def __init__(self) -> None:
        self._seen: Marks | None = None
        self._changed_at = -math.inf
        self._behind_since: float | None = None

    def is_due(self, written: Marks, published: Marks, now: float) -> bool:
        if written != self._seen:
            self._seen, self._changed_at = written, now
        if not written.ahead_of(published):
            self._behind_since = None
            return False
        if self._behind_since is None:
            self._behind_since = now
        return (
            written.last_frame - published.last_frame >= LONGEST_TAIL
            or now - self._changed_at >= QUIET_S
            or now - self._behind_since >= LONGEST_WAIT_S
        )

    def restart(self) -> None:
        self._behind_since = None


@dataclass
class _Chore:
    name: str
    job: Callable[[], None]
    not_before: float = 0
    backoff_s: float = 0


class Caretaker:
    """At work for as long as its `with` block lasts."""

    def __init__(self, collection: Collection, folders: Sequence[Path]) -> None:
        self._collection = collection
        self._backlog = Backlog()
        self._rebuilt_for: Marks | None = None
        self._rebuild = _Chore("Updating the indexes", partial(_rebuild, collection.root))
        first_scan = time.monotonic() + LEAST_SCAN_REST_S if folders else math.inf
        self._rescan = _Chore("Following the folder", partial(_rescan, collection.root, folders), first_scan)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="caretaker", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _watch(self) -> None:
        self._attempt(self._sweep)
        while not self._stopping.wait(LOOK_EVERY_S):
            self._attempt(self._rebuild_if_due)
            self._attempt(self._rescan_if_due)

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except (CollectionError, OSError, sqlite3.Error) as error:
            log.warning("The collection cannot be looked after just now: %r", error)
            self._stopping.wait(LONGEST_WAIT_S)

    def _sweep(self) -> None:
        from indexer.edits import sweep

        sweep(self._collection)

    def _rebuild_if_due(self) -> None:
        catalogue, now = self._collection.catalogue, time.monotonic()
        written = Marks.written(catalogue)
        due = self._backlog.is_due(written, Marks.published(catalogue), now) and written != self._rebuilt_for
        # An indexer publishes as it goes, and rebuilds everything when it ends.
        if due and now >= self._rebuild.not_before and not self._collection.being_indexed:
            self._backlog.restart()
            if seconds := self._do(self._rebuild):
                self._rebuilt_for = written
                self._rebuild.not_before = time.monotonic() + seconds

    def _rescan_if_due(self) -> None:
        if time.monotonic() >= self._rescan.not_before and not self._collection.being_indexed:
            before = Marks.written(self._collection.catalogue)
            if seconds := self._do(self._rescan):
                # Time spent on new files says nothing of what a scan costs, and more may be on their way.
                rests = 0 if Marks.written(self._collection.catalogue) != before else RESTS_A_SCAN
                self._rescan.not_before = time.monotonic() + max(
                    LEAST_SCAN_REST_S, min(rests * seconds, 86400)
                )

    def _do(self, chore: _Chore) -> float | None:
        """The seconds that it took, or None if it failed."""
        began = time.monotonic()
        if (fault := self._in_child(chore.job)) is None:
            chore.backoff_s = 0
            return time.monotonic() - began
        chore.backoff_s = min(max(2 * chore.backoff_s, BACKOFF_S[0]), BACKOFF_S[1])
        chore.not_before = time.monotonic() + chore.backoff_s
        if not self._stopping.is_set():
            log.warning("%s failed, and will be tried again in %d s: %s", chore.name, chore.backoff_s, fault)
        return None

    def _in_child(self, job: Callable[[], None]) -> str | None:
        """What went wrong, if anything did."""
        context = multiprocessing.get_context("spawn")  # a fork would inherit locks and threads
        ours, theirs = context.Pipe()
        child = context.Process(target=_work, args=(job, theirs))
        with ours:
            with theirs:
                child.start()
            try:
                while not ours.poll(0.1):
                    if self._stopping.is_set():
                        return "the server is stopping"
                fault: str | None = ours.recv()
                return fault
            except (EOFError, ConnectionError):
                return "its process died"
            finally:
                child.kill()  # safe at any moment: the collection survives a power cut
                child.join()


def _work(job: Callable[[], None], server: Connection) -> None:
    def end_with_the_server() -> None:
        wait([server])  # nothing is ever sent this way, so the pipe has closed
        os._exit(1)

    threading.Thread(target=end_with_the_server, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server to handle
    if hasattr(os, "nice"):
        os.nice(5)  # searches come first
    try:
        job()
    except Exception as error:
        server.send(repr(error))  # which keeps a file's name from steering the terminal
    else:
        server.send(None)


def _rebuild(root: Path) -> None:
    from app.upkeep import refresh

    refresh(Collection(root))


def _rescan(root: Path, folders: Sequence[Path]) -> None:
    """It looks before it takes the indexer's lock, so as not to stand in the way of `lookalike index`."""
    from app.indexing import IndexRequest, index, preview

    known = known_folders(Collection(root).catalogue)
    if followed := [folder for folder in folders if folder.resolve() in known]:  # the rest were forgotten
        request = IndexRequest(root, followed)
        plan = preview(request)
        if plan.arrivals or plan.departures or plan.redescribed:
            index(request)
