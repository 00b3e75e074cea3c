"""What is going on behind a server, and what waits for its owner."""

import json
import math
import zlib
from collections.abc import Mapping
from itertools import islice
from typing import Any

from app.schemas import PassStatus, Status, Trouble, Work
from indexer.catalogue import file_rows, pass_state
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.names import readable
from indexer.passes.base import Pass
from indexer.passes.registry import PASSES
from indexer.sync.index_status import MOST_FAULTS, IndexStatus
from indexer.threads import usable_cores

# The unreadable files that are listed on request, and logged.
MOST_FAILED = 10_000


def status(
    collection: Collection,
    ready: bool,
    faults: Mapping[str, str] | None = None,
    most_failed: int = MOST_FAULTS,
) -> Status:
    """`faults` says, by a pass's name, why the server's last try of it failed."""
    catalogue, indexer = collection.catalogue, IndexStatus.read(collection.root)
    passes = {
        it: pass_status(it, catalogue, (faults or {}).get(it.name))
        for it in PASSES
        if it.option or it.is_on(catalogue)
    }
    work: Work | None = Work(stage=indexer.stage or "Listing", done=indexer.done, total=indexer.total)
    if not collection.being_indexed:
        work = next(filter(None, (_pass_work(it, now, collection) for it, now in passes.items())), None)
    failed = islice(file_rows.failed(catalogue).items(), most_failed)
    return Status(
        ready=ready,
        revision=_revision(catalogue),
        work=work,
        passes=list(passes.values()),
        text=next(it for it in passes.values() if it.option == "text"),
        fault=indexer.fault,
        held_removals=indexer.held_removals,
        manifest_faults=[Trouble(**it) for it in indexer.manifest_faults],
        failed=[Trouble(path=readable(path), reason=reason) for path, reason in failed],
    )


def pass_status(pass_: Pass[Any], catalogue: Catalogue, fault: str | None = None) -> PassStatus:
    on = pass_.is_on(catalogue)
    counts = pass_state.counts(catalogue, pass_.name, pass_.searchable_up_to(catalogue))
    left = counts.total - counts.done - counts.postponed
    return PassStatus(
        name=pass_.name,
        title=pass_.title,
        option=pass_.option,
        on=on,
        done=counts.done,
        postponed=counts.postponed,
        total=counts.total,
        download_bytes=pass_.download_bytes(),
        seconds_left=math.ceil(left * pass_.seconds_a_frame / usable_cores()),
        fault=fault if on else None,
    )


def _pass_work(pass_: Pass[Any], now: PassStatus, collection: Collection) -> Work | None:
    if not now.on or now.fault or collection.catalogue.is_read_only:
        return None
    if now.download_bytes:
        stage = f"Getting the model for {now.title}: a download of {now.download_bytes / 1e9:.1f} GB, once"
        return Work(stage=stage, done=0, total=0)
    is_due = pass_.is_automatic and now.done + now.postponed < now.total
    if is_due or collection.is_at_work(pass_.name):
        return Work(stage=pass_.stage(collection.catalogue), done=now.done, total=now.total)
    warm_up = pass_.warm_up_stage()
    return Work(stage=warm_up, done=0, total=0) if warm_up else None


def _revision(catalogue: Catalogue) -> str:
    """Answers also change with what is derived, such as a classifier that is trained some seconds after an edit."""
    state = json.dumps([catalogue.counters(), catalogue.get("published")], sort_keys=True)
    return f"{catalogue.revision()}-{zlib.crc32(state.encode()):08x}"
