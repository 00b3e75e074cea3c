"""Noting the folders that are up to date, so that the next update need only walk through them."""

from collections.abc import Sequence
from contextlib import suppress

from indexer.catalogue import file_rows
from indexer.catalogue.catalogue import Catalogue
from indexer.errors import Unavailable
from indexer.sync.plan import Plan, compare
from indexer.sync.scan_cache_store import Settled, note_settled, rows_digest
from indexer.sync.sources import Source


def settle(catalogue: Catalogue, sources: Sequence[Source]) -> None:
    """After an update of these sources."""
    if unsettled := [it for it in sources if it.digest and not it.settled]:
        with catalogue.reading():
            rows = rows_digest(catalogue)
            found = {it.folder: settled for it in unsettled if (settled := _settled(catalogue, it))}
        if found:
            with suppress(Unavailable):  # it only saves time, so a full disk may lose it
                note_settled(catalogue, rows, found)


def _settled(catalogue: Catalogue, source: Source) -> Settled | None:
    """None while anything is left to try again, or waits for the user's word."""
    assert source.digest
    plan = Plan([source])
    vacated = compare(plan, source, file_rows.in_folder(catalogue, source.folder))
    if plan.has_work or source.listing.unjudged or any(row.is_expected for row in vacated):
        return None
    return Settled(
        source.digest,
        plan.unchanged,
        plan.deleted,
        {file.relative_to(source.folder).as_posix(): reason for file, reason in plan.failed_before.items()},
        dict(source.listing.passed_over),
        [(row.line, row.path) for row in source.unmatched_rows],
        [(fault.line, fault.cause) for fault in source.row_faults],
        source.legacy_encoding,
    )
