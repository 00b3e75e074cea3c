"""Keeping a served collection in order: rebuilding what edits have outdated, following folders, and running passes.

Each job runs in a child process, which gives back its memory when it ends and cannot stall a search.
"""

import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app.upkeep.indexing import IndexRequest, index, preview, remove_held
from app.upkeep.passes import run_pass
from app.upkeep.status_log import StatusLog
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Staleness, stale
from indexer.catalogue.folders import known_folders
from indexer.children import Child, fault_in, yield_to_searches
from indexer.errors import CollectionError, Conflict
from indexer.names import Paths, readable
from indexer.passes.base import Pass
from indexer.passes.registry import PASSES
from indexer.passes.runner import has_work
from indexer.progress import no_progress
from indexer.sync.index_status import IndexStatus, reporting

POLL_EVERY_S = 0.5
# A rebuild waits for a pause in the writes, so that one serves a whole burst,
QUIET_S = 1.5
# but no longer than this, nor for more frames than searches can cheaply hold in memory.
LONGEST_WAIT_S = 30
LONGEST_TAIL = 300
# The pause between scans is this many times as long as a scan, so following takes a twentieth of a core at most.
RESTS_A_SCAN = 20
LEAST_SCAN_REST_S = 3
SWEEP_EVERY_S = 3600
# The log looks at the status this often, unless that would take over a hundredth of one core.
LOG_EVERY_S = 1.0
RESTS_A_LOG = 100
# The rest after a failure doubles from the first of these to the second.
BACKOFF_S = (5, 600)
# A pass's process waits so long for another upload, as it takes seconds to start.
PASS_LINGER_S = 20
# Frames that a pass postponed, as when a drive is offline, are tried again this often.
RETRY_POSTPONED_EVERY_S = 300

log = logging.getLogger("lookalike")


class Backlog:
    """Decides when a rebuild is due."""

    def __init__(self) -> None:
        self._seen: Staleness = {}
        self._changed_at = -math.inf
        self._behind_since: float | None = None

    def is_due(self, behind: Staleness, now: float) -> bool:
        if behind != self._seen:
            self._seen, self._changed_at = behind, now
        if not behind:
            self._behind_since = None
            return False
        if self._behind_since is None:
            self._behind_since = now
        return (
            behind.get("segments", {}).get("frame_edits", 0) >= LONGEST_TAIL
            or now - self._changed_at >= QUIET_S
            or now - self._behind_since >= LONGEST_WAIT_S
        )


@dataclass(frozen=True)
class Following:
    """What a server follows: its `request`, which may name no folder, and any `first_run` to make. It must pickle."""

    request: IndexRequest
    first_run: Callable[[IndexRequest], None] | None = None


class Scheduler:
    """A server's background jobs, which run while its `with` block lasts. It is `ready` once the first run is over."""

    def __init__(self, collection: Collection, following: Following | None = None) -> None:
        self._collection = collection
        self._stopping = threading.Event()
        self.ready = not (following and following.first_run)
        self.faults: dict[str, str] = {}
        """By a job's or pass's name, why its last try failed."""
        self._logged_faults: dict[str, str] = {}
        self._retried_at: dict[str, float] = {}
        self._request = following.request if following else IndexRequest(collection.root)
        jobs: dict[str, Callable[[], None]] = {
            "Reporting": partial(self._log_status, was_printed=not self.ready)
        }
        if not collection.catalogue.is_read_only:
            jobs |= {"Updating the indexes": self._rebuild_when_due, "Tidying the uploads": self._sweep}
            jobs |= {it.name: partial(self._run_pass_when_due, it) for it in PASSES if it.is_automatic}
            jobs["Warming up"] = self._warm_up_when_due
        if following and following.request.folders:
            jobs["Following the folder"] = partial(self._follow, following)
        self._threads = [threading.Thread(target=self._repeat, args=it, daemon=True) for it in jobs.items()]

    def __enter__(self) -> None:
        for thread in self._threads:
            thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def remove_held(self, folder: str, images: int) -> None:
        """Remove the images that are held back for a folder, and return when they are gone."""
        try:
            self._in_child(partial(remove_held, self._request, folder, images))
        except ChildProcessError as error:
            raise Conflict(str(error)) from None

    def _repeat(self, name: str, job: Callable[[], None]) -> None:
        backoff_s = 0
        while not self._stopping.wait(backoff_s):
            try:
                job()
                backoff_s = 0
                self.faults.pop(name, None)
                self._logged_faults.pop(name, None)
            except (CollectionError, OSError, sqlite3.Error) as error:
                self.faults[name] = fault = readable(str(error))
                backoff_s = min(max(2 * backoff_s, BACKOFF_S[0]), BACKOFF_S[1])
                if self._logged_faults.get(name) != fault:
                    self._logged_faults[name] = fault
                    # As a literal, so that a file's name cannot steer the terminal.
                    log.warning("%s failed, and will be tried again: %r", name, str(error))

    def _follow(self, following: Following) -> None:
        if self.ready or not following.first_run:
            self._in_child(partial(_follow, following.request))
        elif self._collection.being_indexed:
            self._stopping.wait(POLL_EVERY_S)
        else:
            self._in_child(partial(following.first_run, following.request))
            self.ready = True

    def _log_status(self, was_printed: bool) -> None:
        status_log, rest_s = None, LOG_EVERY_S
        while not self._stopping.wait(rest_s):
            began = time.thread_time()
            if self.ready:  # the first run prints its own
                status_log = status_log or StatusLog(self._collection, was_printed)
                status_log.catch_up()
            rest_s = max(LOG_EVERY_S, RESTS_A_LOG * (time.thread_time() - began))

    def _sweep(self) -> None:
        from indexer.catalogue.trash import sweep

        sweep(self._collection)
        self._stopping.wait(SWEEP_EVERY_S)

    def _rebuild_when_due(self) -> None:
        from app.answers.derivations import DERIVATIONS

        backlog = Backlog()
        while not self._stopping.wait(POLL_EVERY_S):
            due = backlog.is_due(stale(self._collection.catalogue, DERIVATIONS), time.monotonic())
            # An indexer publishes as it goes, and rebuilds everything when it ends.
            if due and not self._collection.being_indexed:
                self._in_child(partial(_rebuild, self._collection.root))
                backlog = Backlog()

    def _run_pass_when_due(self, pass_: Pass[Any]) -> None:
        """Passes wait for the indexer, since search by picture comes first."""
        catalogue = self._collection.catalogue
        may_retry = time.monotonic() - self._retried_at.get(pass_.name, -math.inf) > RETRY_POSTPONED_EVERY_S
        if self.ready and has_work(pass_, catalogue, may_retry) and not self._collection.being_indexed:
            self.faults.pop(pass_.name, None)
            self._in_child(
                partial(_follow_pass, pass_, self._request, may_retry), partial(pass_.is_on, catalogue)
            )
            if may_retry:
                self._retried_at[pass_.name] = time.monotonic()
        self._stopping.wait(POLL_EVERY_S)

    def _warm_up_when_due(self) -> None:
        catalogue = self._collection.catalogue
        for pass_ in PASSES:
            if self.ready and pass_.is_on(catalogue) and not pass_.download_bytes() and pass_.warm_up_stage():
                self._in_child(pass_.warm_up, partial(pass_.is_on, catalogue))
        self._stopping.wait(POLL_EVERY_S)

    def _in_child(self, job: Callable[[], None], is_wanted: Callable[[], bool] = lambda: True) -> None:
        """Run a job until it is done or unwanted, or the server stops. Raises ChildProcessError if it fails."""
        child = Child()
        try:
            child.send(yield_to_searches)
            child.receive()
            child.send(partial(fault_in, job))
            while not child.pipe.poll(POLL_EVERY_S):
                if self._stopping.is_set() or not is_wanted():
                    return
            if fault := child.receive():
                raise ChildProcessError(fault)
        finally:
            child.stop()  # safe at any moment: the collection survives a power cut


def _rebuild(root: Path) -> None:
    from app.answers.derivations import refresh

    refresh(Collection(root))


def _follow_pass(pass_: Pass[Any], request: IndexRequest, with_postponed: bool) -> None:
    """Run it whenever new frames come, until none has for a while."""
    collection, busy_at = Collection(request.root), time.monotonic()
    while time.monotonic() - busy_at < PASS_LINGER_S:
        if has_work(pass_, collection.catalogue, with_postponed) and not collection.being_indexed:
            run_pass(pass_, request, with_postponed=with_postponed)
            busy_at, with_postponed = time.monotonic(), False
        time.sleep(POLL_EVERY_S)


def _follow(first: IndexRequest) -> None:
    """Scan until a change has been indexed. Scanning takes no index lock, so `lookalike index` can run meanwhile."""
    time.sleep(LEAST_SCAN_REST_S)
    collection = Collection(first.root)
    while True:
        began, known = time.monotonic(), Paths(known_folders(collection.catalogue))
        followed = [it for it in first.folders if known.find(it)]  # the rest were forgotten
        # The options are remembered, and permission to remove files is given for one run only.
        request = IndexRequest(first.root, followed, workforce=first.workforce)
        if request.folders and not collection.being_indexed:
            with reporting(collection.root, no_progress):
                plan = preview(request)
            IndexStatus.of(plan).save(collection.root)
            if plan.has_work:
                _, update = index(request)
                # An unreadable file, or a key that another image has, is in every plan and is no change.
                if update.encoded or not (update.skipped or update.unread or update.keys_in_use):
                    return
        time.sleep(max(LEAST_SCAN_REST_S, RESTS_A_SCAN * (time.monotonic() - began)))
