"""Bringing a collection up to date with its folders: list, plan, encode what is new, and store it."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, rebuild
from indexer.catalogue.folders import remember, remember_stacks
from indexer.encoding.jobs import Failure, Job, Outcome, encode_file, load_encoder
from indexer.encoding.workers import Lost, map_in_workers
from indexer.media import OverBudget
from indexer.progress import Progress, no_progress
from indexer.sync.annotating import Reading, Unread, find_unread, read
from indexer.sync.identity import Arrival
from indexer.sync.plan import Plan
from indexer.threads import usable_cores

if TYPE_CHECKING:
    from indexer.encoding.encoder import Content
    from indexer.sync.plan_writer import PlanWriter

# What the workers may decode at once between them, once files are larger than ordinary: about 1.6 GB.
SHARED_PIXELS = 400_000_000
# A file may take longer than the time limit by a second for every so many bytes.
SLOWEST_BYTES_A_SECOND = 2_000_000
# Encoded files are committed in batches, at least this often.
COMMIT_EVERY_S = 1.0
# Frames beyond the last segment cost each new reader a millisecond or two. The first so many train the codebook,
# and fewer would not fill the largest.
PUBLISH_EVERY = 6000
# About a second's reading.
READINGS_A_COMMIT = 2000


@dataclass(frozen=True)
class Workforce:
    """Where files are encoded: in local `workers`, or on a Dask `scheduler` while they only build the indexes."""

    workers: int = field(default_factory=usable_cores)
    timeout_s: float = 180
    scheduler: str | None = None

    def encode(
        self, jobs: Sequence[Job], sizes: Sequence[int], at_once: int
    ) -> Iterator[tuple[int, "Outcome | Lost"]]:
        def timeout_s(index: int) -> float:
            return self.timeout_s + sizes[index] / SLOWEST_BYTES_A_SECOND

        if self.scheduler:
            from indexer.cluster.encoding import encode_on_cluster

            return enumerate(encode_on_cluster(self.scheduler, jobs, sizes, timeout_s, at_once))
        prepare = partial(load_encoder, jobs[0].model)
        return map_in_workers(encode_file, jobs, min(self.workers, at_once), timeout_s, prepare)

    def encode_all(
        self, jobs: Sequence[Job], sizes: Sequence[int]
    ) -> Generator[tuple[int, "Content | Failure"], None, None]:
        """Each job's position and outcome. Files over the ordinary pixel budget come last, a few at a time."""
        pending, at_once = list(enumerate(jobs)), len(jobs)
        while pending:
            larger = []
            for index, outcome in self.encode(
                [job for _, job in pending], [sizes[at] for at, _ in pending], at_once
            ):
                position, job = pending[index]
                if isinstance(outcome, OverBudget):
                    larger.append((position, replace(job, pixel_budget=outcome.pixels)))
                else:
                    yield position, _failure(outcome) if isinstance(outcome, Lost) else outcome
            pending = larger
            at_once = max(1, SHARED_PIXELS // max((job.pixel_budget for _, job in pending), default=1))

    def read(self, files: Sequence[Unread]) -> Iterator[tuple[int, Reading | Lost]]:
        """Read annotations in local workers, since a parser can crash or hang just as a decoder can."""
        return map_in_workers(read, files, self.workers, lambda _: self.timeout_s, prepare=int)


@dataclass
class Update:
    encoded: int = 0
    skipped: dict[Path, str] = field(default_factory=dict)
    unread: dict[Path, str] = field(default_factory=dict)
    """Why a file's annotations, or a sidecar, could not be read."""
    keys_in_use: list[str] = field(default_factory=list)


def carry_out(
    collection: Collection,
    plan: Plan,
    workforce: Workforce,
    progress: Progress = no_progress,
) -> Update:
    """Apply a plan, and encode and read its files. The caller holds the index lock, and publishes afterwards."""
    for source in plan.sources:
        remember(collection.catalogue, source.folder, source.options)
    for source in plan.restacked:
        remember_stacks(collection.catalogue, source.folder, source.listing.verdicts)
    if not plan.has_work:
        return Update()
    from indexer.sync.plan_writer import PlanWriter  # which loads the numeric libraries

    plan_writer = PlanWriter(collection.catalogue, plan)
    update = Update(keys_in_use=plan_writer.keys_in_use)
    _encode(collection, plan_writer, plan_writer.apply(), workforce, update, progress)
    recognised = {it.row.id for it in plan.arrivals if it.row}
    plan.departures = [row for row in plan.departures if row.id not in recognised]
    _annotate(plan_writer, find_unread(collection, plan.sources), workforce, update, progress)
    if plan.departures:
        from indexer.duplicates.successors import find_successors

        plan_writer.transfer_corrections(find_successors(collection, plan.departures) | plan.stacked_under)
    return update


def _annotate(
    plan_writer: "PlanWriter", files: list[Unread], workforce: Workforce, update: Update, progress: Progress
) -> None:
    batch = []
    for index, outcome in workforce.read(files):
        unread = files[index]
        reading = (
            Reading(None, {unread.file: "It crashed or hung the parser"})
            if isinstance(outcome, Lost)
            else outcome
        )
        batch.append((unread, reading))
        update.unread |= reading.faults
        progress("Reading dates and tags", index + 1, len(files))
        if len(batch) == READINGS_A_COMMIT or index + 1 == len(files):
            plan_writer.record_readings(batch)
            batch = []


def _encode(
    collection: Collection,
    plan_writer: "PlanWriter",
    arrivals: list[Arrival],
    workforce: Workforce,
    update: Update,
    progress: Progress,
) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from indexer.indexes.picture_index import SEGMENTS

    by_content = defaultdict(list)
    for arrival in arrivals:
        by_content[arrival.hash or arrival.file].append(arrival)
    if by_content:
        progress("Encoding", 0, len(by_content))
    batch: list[tuple[Arrival, Content | Failure]] = []
    committed_at, unpublished, commit = time.monotonic(), 0, None
    groups = list(by_content.values())  # of copies, of which one is encoded
    jobs = [Job(collection.model, first.file, first.hash if others else None) for first, *others in groups]
    with (
        closing(workforce.encode_all(jobs, [copies[0].entry.size for copies in groups])) as outcomes,
        ThreadPoolExecutor(1) as writer,
    ):
        for done, (index, outcome) in enumerate(outcomes, start=1):
            copies = groups[index]
            batch += [(arrival, outcome) for arrival in copies]
            if isinstance(outcome, Failure):
                update.skipped |= {arrival.file: outcome.reason for arrival in copies}
            else:
                update.encoded += 1
                unpublished += len(outcome.frames)
            progress("Encoding", done, len(by_content))
            # By count, not by the clock: the codebook is trained on what is stored by then.
            publish = unpublished >= PUBLISH_EVERY and done < len(by_content)
            if publish or time.monotonic() - committed_at > COMMIT_EVERY_S or done == len(by_content):
                if commit:
                    commit.result()
                # On a thread of its own, so that this one keeps the workers fed while the disk is written.
                commit = writer.submit(plan_writer.record, batch)
                if publish or done == len(by_content):
                    commit.result()
                if publish:
                    rebuild(Builder(collection, workforce.workers, len(by_content) - done), [SEGMENTS])
                    unpublished = 0
                batch, committed_at = [], time.monotonic()


def _failure(loss: Lost) -> Failure:
    if loss.was_killed:
        return Failure("Its process was killed, as happens when memory runs out.", transient=True)
    return Failure("Decoding it took too long." if loss.hung else "It crashed the decoder.")
