"""What is going on behind a server, and what waits for its owner."""

import json
import math
import zlib
from itertools import islice

from app.schemas import Status, TextStatus, Trouble, Work
from indexer.catalogue import conversion, file_rows, text_state
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.names import readable
from indexer.passes.siglip import model
from indexer.passes.siglip.index import last_covered
from indexer.sync.index_status import MOST_FAULTS, Standing
from indexer.threads import usable_cores

# The unreadable files that are listed on request, and logged.
MOST_FAILED = 10_000


def status(
    collection: Collection, ready: bool, text_fault: str | None = None, most_failed: int = MOST_FAULTS
) -> Status:
    standing = Standing.read(collection.root)
    work = Work(stage=standing.stage or "Listing", done=standing.done, total=standing.total)
    text = text_status(collection.catalogue, text_fault)
    failed = islice(file_rows.failed(collection.catalogue).items(), most_failed)
    return Status(
        ready=ready,
        revision=_revision(collection.catalogue),
        work=work if collection.being_indexed else _conversion_work(collection) or _text_work(text),
        text=text,
        fault=standing.fault,
        held_removals=standing.held_removals,
        manifest_faults=[Trouble(**it) for it in standing.manifest_faults],
        failed=[Trouble(path=readable(path), reason=reason) for path, reason in failed],
    )


def text_status(catalogue: Catalogue, fault: str | None = None) -> TextStatus:
    on = text_state.is_on(catalogue)
    done, total = text_state.counts(
        catalogue, last_covered(catalogue) if on else text_state.passed(catalogue)
    )
    seconds = (total - done) * model.SECONDS_A_PICTURE / usable_cores()
    return TextStatus(
        on=on,
        done=done,
        total=total,
        download_bytes=0 if model.is_converted() else model.DOWNLOAD_BYTES,
        seconds_left=math.ceil(seconds + (0 if model.is_prepared() else model.SECONDS_FOR_LISTS)),
        fault=fault if on else None,
    )


def _revision(catalogue: Catalogue) -> str:
    """Answers change with what is derived too, such as a classifier that is trained some seconds after an edit."""
    state = json.dumps([catalogue.counters(), catalogue.get("published")], sort_keys=True)
    return f"{catalogue.revision()}-{zlib.crc32(state.encode()):08x}"


def _conversion_work(collection: Collection) -> Work | None:
    stage = conversion.stage(collection.catalogue)
    if stage and collection.is_at_work("conversion"):
        return Work(stage=stage.name, done=stage.done, total=stage.total)
    return None


def _text_work(text: TextStatus) -> Work | None:
    if not text.on or text.fault:
        return None
    if text.download_bytes:
        return Work(stage=model.GETTING, done=0, total=0)
    if text.done < text.total:
        return Work(stage=text_state.ENCODING, done=text.done, total=text.total)
    return None if model.is_prepared() else Work(stage=text_state.LISTING, done=0, total=0)
