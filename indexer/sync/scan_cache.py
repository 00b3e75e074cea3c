"""Caching the scans of folders that are up to date, so that the next update need only walk through them."""

from collections.abc import Sequence
from contextlib import suppress

from indexer.catalogue import file_rows
from indexer.catalogue.catalogue import Catalogue
from indexer.errors import Unavailable
from indexer.sync.plan import Plan, compare
from indexer.sync.sources import Source
from indexer.sync.store import CachedScan, rows_digest, save_scans


def cache_scans(catalogue: Catalogue, sources: Sequence[Source]) -> None:
    """Cache each of the sources that the update just done has left up to date."""
    if uncached := [it for it in sources if it.digest and not it.cached]:
        with catalogue.reading():
            rows = rows_digest(catalogue)
            found = {it.folder: scan for it in uncached if (scan := _finished_scan(catalogue, it))}
        if found:
            with suppress(Unavailable):  # it only saves time, so a full disk may lose it
                save_scans(catalogue, rows, found)


def _finished_scan(catalogue: Catalogue, source: Source) -> CachedScan | None:
    """The scan to cache, or None while a file is to be tried again or a removal awaits confirmation."""
    assert source.digest
    plan = Plan([source])
    vacated = compare(plan, source, file_rows.in_folder(catalogue, source.folder))
    if plan.has_work or source.listing.unjudged or any(row.is_expected for row in vacated):
        return None
    failed = {file.relative_to(source.folder).as_posix(): why for file, why in plan.failed_before.items()}
    passed_over = dict(source.listing.passed_over)
    return CachedScan(source.digest, plan.unchanged, plan.deleted, failed, passed_over, source.reports)
