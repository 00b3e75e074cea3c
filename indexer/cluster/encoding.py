"""Encoding files on a cluster.

Each thread of a Dask worker hands its files to a process of its own, just as the indexer does on one machine.
Dask could not stop a file that hangs, and one that crashed the worker would take its other work along.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import KilledWorker, get_worker

from indexer.cluster.connection import DaskConnection, with_retries
from indexer.durable import CHECKSUMS
from indexer.encoding.jobs import Job, Outcome, encode_file, load_encoder
from indexer.encoding.kept import kept
from indexer.encoding.workers import AHEAD, Lost, WorkerPool
from indexer.errors import CollectionError
from indexer.names import readable
from indexer.threads import limit_library_threads
from models.presets.preset import Model

# Files in one Dask task: more spreads its few milliseconds thinner, and leaves workers idle at the end.
MOST_IN_A_BATCH = 8
# An encoding process holds the model, and takes a second to start again.
IDLE_S = 60


@dataclass(frozen=True)
class File:
    """One file's job, its size as the indexer found it, and its time limit."""

    job: Job
    size: int
    timeout_s: float


@dataclass(frozen=True)
class Batch:
    """The files of one Dask task, and the model's `checksums`, which the worker must find the same."""

    files: Sequence[File]
    checksums: bytes | None


@dataclass(frozen=True)
class EncodedBatch:
    """For each file of a batch, its outcome and its size as the worker found it."""

    worker: str
    outcomes: list["Outcome | Lost"]
    sizes: list[int | None]


def encode_on_cluster(
    address: str, jobs: Sequence[Job], sizes: Sequence[int], timeout_s: Callable[[int], float], at_once: int
) -> Iterator["Outcome | Lost"]:
    """The outcomes, in the order of the jobs. Those that finish early wait on the workers."""
    checksums = _checksums(jobs[0].model)
    pending: deque[tuple[Batch, Any]] = deque()
    sent = 0
    with closing(DaskConnection(address)) as cluster:
        while pending or sent < len(jobs):
            threads = sum(with_retries(cluster.workers).values())  # workers may come and go
            while sent < len(jobs) and len(pending) < min(at_once, threads * AHEAD // MOST_IN_A_BATCH):
                count = max(1, min(MOST_IN_A_BATCH, (len(jobs) - sent) // (2 * threads)))
                files = [File(jobs[at], sizes[at], timeout_s(at)) for at in range(sent, sent + count)]
                batch = Batch(files, checksums)
                pending.append((batch, _submit(cluster, batch, priority=-sent)))
                sent += count
            batch, future = pending.popleft()
            try:
                yield from _outcomes(cluster, batch, future)
            except KilledWorker:
                for _, other in pending:  # one of these may have killed the workers
                    with suppress(KilledWorker):
                        cluster.result(other)
                yield from _one_at_a_time(cluster, batch)


def _one_at_a_time(cluster: DaskConnection, batch: Batch) -> Iterator["Outcome | Lost"]:
    """For a batch that Dask gave up, because worker after worker died with it."""
    for file in batch.files:
        alone = replace(batch, files=[file])
        try:
            yield from _outcomes(cluster, alone, _submit(cluster, alone))
        except KilledWorker:
            yield Lost(hung=False)


def _submit(cluster: DaskConnection, batch: Batch, priority: int = 0) -> Any:
    return cluster.client.submit(_encode_batch, batch, pure=False, priority=priority)


def _outcomes(cluster: DaskConnection, batch: Batch, future: Any) -> list["Outcome | Lost"]:
    encoded: EncodedBatch = cluster.result(future)
    for file, size in zip(batch.files, encoded.sizes, strict=True):
        if size != file.size and _readable_size(file.job.file) == file.size:
            raise CollectionError(
                f"The Dask worker {encoded.worker} cannot read {readable(file.job.file)}, or has another file "
                "there. Every worker must see the photos at the same path as this machine."
            )
    return encoded.outcomes


def _encode_batch(batch: Batch) -> EncodedBatch:
    """This runs on a worker."""
    worker, files, model = get_worker().address, batch.files, batch.files[0].job.model
    if _checksums(model) != batch.checksums:
        raise CollectionError(
            f"The Dask worker {worker} cannot read {readable(model.directory)}, or has another model there. "
            "Every worker must see the collection at the same path as this machine."
        )
    key = model.directory, batch.checksums, threading.get_ident()
    pool = kept(key, partial(_new_pool, model), IDLE_S, model.directory)
    outcomes = list(pool.map([file.job for file in files], lambda at: files[at].timeout_s))
    return EncodedBatch(worker, outcomes, [_readable_size(file.job.file) for file in files])


def _new_pool(model: Model) -> "WorkerPool[Job, Outcome]":
    limit_library_threads()
    return WorkerPool(encode_file, 1, partial(load_encoder, model))


def _checksums(model: Model) -> bytes | None:
    with suppress(OSError):
        return (model.directory / CHECKSUMS).read_bytes()
    return None


def _readable_size(file: Path) -> int | None:
    with suppress(OSError):
        return file.stat().st_size if os.access(file, os.R_OK) else None
    return None
