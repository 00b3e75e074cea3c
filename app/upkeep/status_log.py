"""Logging what is new in /api/status, each thing once."""

import logging
import math
import time
from collections.abc import Iterator

from app.answers.status import MOST_FAILED, status
from app.schemas import Status
from indexer.catalogue.collection import Collection
from indexer.filters import store as filtered

# Seconds between two lines about one stage.
PROGRESS_EVERY_S = 10

log = logging.getLogger("lookalike")


class StatusLog:
    def __init__(self, collection: Collection, was_printed: bool) -> None:
        """`was_printed`: the indexer has just printed the present problems, so they are not logged again."""
        self._collection = collection
        self._images = filtered.count(collection.catalogue)
        self._troubles = set(_troubles(self._status())) if was_printed else set()
        self._stage, self._stage_at = "", -math.inf

    def catch_up(self) -> None:
        now = self._status()
        troubles = list(_troubles(now))
        for line in troubles:
            if line not in self._troubles:
                log.warning("%s", line)
        self._troubles = set(troubles)

        if work := now.work:
            if work.stage != self._stage or time.monotonic() - self._stage_at >= PROGRESS_EVERY_S:
                log.info("%s%s", work.stage, f": {work.done:,} of {work.total:,}" if work.total else "")
                self._stage, self._stage_at = work.stage, time.monotonic()
        elif (images := filtered.count(self._collection.catalogue)) != self._images:
            log.info("Images in the collection: %s (%s).", f"{images:,}", f"{images - self._images:+,}")
            self._images = images

    def _status(self) -> Status:
        return status(self._collection, ready=True, most_failed=MOST_FAILED)


def _troubles(now: Status) -> Iterator[str]:
    """Users' text is written as a literal, so that a file's name cannot steer the terminal."""
    if now.fault:
        yield f"Indexing has stopped: {now.fault!r}"
    for it in now.failed:
        yield f"Could not read {it.path!r}: {it.reason!r}"
    for it in now.manifest_faults:
        yield f"The manifest {it.path!r} has a fault: {it.reason!r}"
    for folder, count in now.held_removals.items():
        yield (
            f"Images no longer in {folder!r}, but kept in case a drive is not mounted: {count:,}. "
            "Remove them on the web page, or with `lookalike index --allow-removal`."
        )
