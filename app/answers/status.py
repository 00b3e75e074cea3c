"""What is going on behind a server, and what waits for its owner."""

from itertools import islice

from app.schemas import Status, Trouble, Work
from indexer.names import readable
from indexer.store import file_rows
from indexer.store.collection import Collection
from indexer.sync.standing import MOST_FAULTS, Standing


def status(collection: Collection, ready: bool) -> Status:
    standing = Standing.read(collection.root)
    work = Work(stage=standing.stage or "Listing", done=standing.done, total=standing.total)
    failed = islice(file_rows.failed(collection.catalogue).items(), MOST_FAULTS)
    return Status(
        ready=ready,
        work=work if collection.being_indexed else None,
        fault=standing.fault,
        held_removals=standing.held_removals,
        manifest_faults=[Trouble(**it) for it in standing.manifest_faults],
        failed=[Trouble(path=readable(path), reason=reason) for path, reason in failed],
    )
