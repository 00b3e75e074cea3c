"""Published segments, held and searched by the workers of a cluster."""

import asyncio
import logging
import math
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from indexer.cluster.connection import DaskConnection
from indexer.encoding.kept import kept
from indexer.errors import Outdated, Unavailable
from indexer.indexes.segment import Outline, Segment
from models.arrays import Bytes, Ints, Mask

T = TypeVar("T")

# How long a worker holds a segment that has moved to another, or whose server has gone.
IDLE_S = 3600
# A worker that failed is left out for so long, unless no other is left.
FAILED_WORKER_PAUSE_S = 60
# A new worker is noticed within this time, at the cost of a round trip.
LIST_WORKERS_EVERY_S = 1


@dataclass(frozen=True)
class PackedMask:
    """The stretch of a mask that one segment looks at: some dozens of bytes, and at most a bit a frame."""

    start: int
    stop: int
    bits: bytes

    @classmethod
    def of(cls, allowed: Mask, frame_ids: Ints) -> Self:
        start, stop = int(frame_ids[0]), int(frame_ids[-1]) + 1
        return cls(start, stop, zlib.compress(np.packbits(allowed[start:stop]).tobytes(), 1))

    def unpacked(self) -> Mask:
        bits: Bytes = np.frombuffer(zlib.decompress(self.bits), np.uint8)
        allowed = np.zeros(self.stop, bool)
        allowed[self.start :] = np.unpackbits(bits, count=self.stop - self.start)
        return allowed


@dataclass(frozen=True)
class SegmentRequest:
    """One question for one worker's segments, each with its mask if the question takes one."""

    question: Callable[..., Any]
    masks: dict[Path, PackedMask | None]

    def answers(self) -> list[Any]:
        return [
            self._answer(kept(it, partial(Segment.load, it), IDLE_S, it), mask)
            for it, mask in self.masks.items()
        ]

    def _answer(self, segment: Segment, mask: PackedMask | None) -> Any:
        return self.question(segment, allowed=mask.unpacked()) if mask else self.question(segment)


class DaskSearchers:
    """A cluster's workers, and which of them holds which segment. Thread-safe."""

    def __init__(self, address: str) -> None:
        self._cluster = DaskConnection(address)
        self._lock = threading.Lock()
        self._places: dict[Path, str] = {}
        self._failed_at: dict[str, float] = {}
        self._workers: set[str] = set()
        self._listed_at = -math.inf

    def ask(self, segments: Sequence[Outline], question: Callable[..., T], allowed: Mask | None) -> list[T]:
        """Every segment's answer, in their order, or else Unavailable. It takes one round trip."""
        masks = {
            it.directory: None if allowed is None else PackedMask.of(allowed, it.frame_ids) for it in segments
        }
        answers: dict[Path, T] = {}
        faults: dict[str, BaseException] = {}
        while len(answers) < len(masks):
            requests: dict[str, SegmentRequest] = defaultdict(lambda: SegmentRequest(question, {}))
            for directory, worker in self._placed(list(masks), faults).items():
                if directory not in answers:
                    requests[worker].masks[directory] = masks[directory]
            for worker, reply in self._cluster.call(_run, requests).items():
                if not isinstance(reply, BaseException):
                    answers.update(zip(requests[worker].masks, reply, strict=True))
                elif not all(directory.is_dir() for directory in requests[worker].masks):
                    raise Outdated("The collection's indexes were replaced during the search.")
                else:
                    faults[worker], self._failed_at[worker] = reply, time.monotonic()
        return [answers[directory] for directory in masks]

    def _placed(self, segments: Sequence[Path], faults: Mapping[str, BaseException]) -> dict[Path, str]:
        """Each segment's worker, among those that have not failed this question."""
        now = time.monotonic()
        if faults or now - self._listed_at > LIST_WORKERS_EVERY_S:
            self._listed_at = -math.inf
            self._workers, self._listed_at = set(self._cluster.workers()), now
        untried = self._workers - faults.keys()
        if not untried:
            worker, fault = list(faults.items())[-1]
            raise Unavailable(f"No Dask worker could search the collection. {worker} {_explanation(fault)}.")
        trusted = {
            worker
            for worker in untried
            if now - self._failed_at.get(worker, -math.inf) > FAILED_WORKER_PAUSE_S
        }
        with self._lock:
            self._places = spread(segments, trusted or untried, self._places)
            return self._places


def spread(segments: Sequence[Path], workers: Collection[str], before: Mapping[Path, str]) -> dict[Path, str]:
    """Each segment's worker. A segment stays where it was, unless that worker has gone or has more than its share."""
    share = math.ceil(len(segments) / len(workers))
    loads, places = dict.fromkeys(sorted(workers), 0), {}
    for segment in segments:
        worker = before.get(segment, "")
        if loads.get(worker, share) < share:
            places[segment] = worker
            loads[worker] += 1
    for segment in segments:
        if segment not in places:
            places[segment] = min(loads, key=loads.__getitem__)
            loads[places[segment]] += 1
    return places


def _explanation(fault: BaseException) -> str:
    """Why a worker failed. Anyone who may search reads this, so it holds no path."""
    match fault:
        case FileNotFoundError() | PermissionError() | NotADirectoryError():
            return "cannot read its `derived` directory, which it must see at the same path as the server"
        case TimeoutError():
            return "did not answer in time"
        case OSError():
            return "was lost"
        case ImportError() | AttributeError():
            return "does not have this version of Lookalike"
    return f"failed with {type(fault).__name__}: its log has the cause"


async def _run(request: SegmentRequest) -> list[Any]:
    """This runs on a worker, whose event loop must stay free."""
    logging.getLogger("distributed.worker").addFilter(_is_worth_logging)
    return await asyncio.to_thread(request.answers)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Dask would log three lines for every search."""
    return not str(record.msg).startswith("Run out-of-band")
