"""What a run of `index` did, or would do: as data for --json, and in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from app.cli.terminal import counted
from indexer.names import readable
from indexer.sync.plan import Plan
from indexer.sync.update import Update

# Lines printed for each kind of problem, as one mistake in a manifest can make thousands. --json has them all.
MOST_LISTED = 20


@dataclass(frozen=True)
class Trouble:
    path: str
    reason: str


@dataclass(frozen=True)
class UnmatchedRow:
    manifest: str
    row: int
    path: str


@dataclass(frozen=True)
class FaultyRow:
    manifest: str
    row: int
    reason: str


@dataclass(frozen=True)
class Summary:
    dry_run: bool
    added: int
    changed: int
    moved: int
    removed: int
    unchanged: int
    encoded: int
    skipped: list[Trouble]
    unread: list[Trouble]
    """Sidecars, and files' own dates and tags, that could not be read."""
    passed_over: dict[str, int]
    unreadable: list[Trouble]
    offline: list[str]
    """The folders that could not be read at all."""
    unmatched_rows: list[UnmatchedRow]
    keys_in_use: list[str]
    held_back: dict[str, int]
    missing_manifests: list[str]
    faulty_rows: list[FaultyRow]
    manifest_encodings: dict[str, str]
    """The guessed encoding of each manifest that is not in Unicode."""

    @classmethod
    def of(cls, plan: Plan, result: Update | None) -> Self:
        """The summary of a run, or with no `result` of a dry run."""
        skipped = plan.failed_before | (result.skipped if result else {})
        counts = Counter(it.change for it in plan.arrivals if not (skipped and it.file in skipped))
        passed_over = sum((source.listing.passed_over for source in plan.sources), Counter[str]())
        passed_over += Counter({"deleted from the collection": plan.deleted + counts["deleted"]})
        reports = {readable(source.folder / it.path): it for source in plan.sources for it in source.reports}
        return cls(
            dry_run=result is None,
            added=counts["added"],
            changed=counts["changed"] + len(plan.redescribed) + plan.reannotated,
            moved=counts["moved"],
            removed=sum(row.state == "present" for row in plan.departures),
            unchanged=plan.unchanged + counts["unchanged"],
            encoded=result.encoded if result else 0,
            skipped=_troubles(skipped),
            unread=_troubles(result.unread if result else {}),
            passed_over=dict(passed_over.most_common()),
            unreadable=_troubles(
                {it.folder / path: why for it in plan.sources for path, why in it.listing.unreadable.items()}
            ),
            offline=[readable(it.folder) for it in plan.sources if "" in it.listing.unreadable],
            unmatched_rows=[
                UnmatchedRow(manifest, *row) for manifest, it in reports.items() for row in it.unmatched_rows
            ],
            keys_in_use=sorted(set(result.keys_in_use)) if result else [],
            held_back={readable(folder): count for folder, count in plan.held_back.items()},
            missing_manifests=[
                readable(it.manifest or "")
                for it in plan.sources
                if it.manifest_missing and "" not in it.listing.unreadable
            ],
            faulty_rows=[
                FaultyRow(manifest, *fault) for manifest, it in reports.items() for fault in it.faults
            ],
            manifest_encodings={
                manifest: it.legacy_encoding for manifest, it in reports.items() if it.legacy_encoding
            },
        )

    def lines(self) -> Iterator[str]:
        """The counts come last, where a long list cannot push them off the screen."""
        for it in self.skipped:
            yield f"Skipped {it.path}: {it.reason}"
        yield from _some(
            [f"No date, tag or place was taken from {it.path}: {it.reason}" for it in self.unread]
        )
        for it in self.unreadable:
            yield f"Could not read {it.path}: {it.reason}. Nothing there was removed."
        yield from _some(
            [f"Row {it.row} of {it.manifest} matches no file: {it.path}" for it in self.unmatched_rows]
        )
        yield from _some(
            [f"The external_id {key} stays with the image that has it." for key in self.keys_in_use]
        )
        yield from _some([f"Manifest {it.manifest}: row {it.row}: {it.reason}." for it in self.faulty_rows])
        for manifest, encoding in self.manifest_encodings.items():
            yield (
                f"The manifest {manifest} is not in Unicode, and was read as {encoding}. "
                "If its letters come out wrong, save it as CSV UTF-8."
            )
        for manifest in self.missing_manifests:
            yield f"The manifest {manifest} is missing. What it said is kept; `--manifest none` drops that."
        for folder, count in self.held_back.items():
            yield (
                f"Kept {counted(count, 'image')} no longer in {folder}, in case a drive is not mounted. "
                "To remove them, run again with --allow-removal."
            )
        if self.passed_over:
            yield "Passed over: " + ", ".join(
                f"{kind} ({count:,})" for kind, count in self.passed_over.items()
            )
        counts = ", ".join(
            f"{getattr(self, name):,} {name}"
            for name in ("added", "changed", "moved", "removed", "unchanged")
        )
        if self.dry_run:
            yield f"Dry run, nothing written: {counts}."
        else:
            yield f"{counts}; {self.encoded:,} encoded, {len(self.skipped):,} skipped."


def _troubles(reasons: dict[Path, str]) -> list[Trouble]:
    return [Trouble(readable(path), reason) for path, reason in sorted(reasons.items())]


def _some(lines: Sequence[str]) -> Iterator[str]:
    yield from lines[:MOST_LISTED]
    if len(lines) > MOST_LISTED:
        yield f"... and {len(lines) - MOST_LISTED:,} more like that, which --json lists."
