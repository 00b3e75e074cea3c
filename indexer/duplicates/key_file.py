"""Frames filed under hash keys, in a few sorted runs. In a B-tree every key would dirty a page of its own."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from indexer.durable import flush
from indexer.indexes.segment import merge_runs
from models.arrays import Ints

# Only so many of the newest frames under a key are read, so that a common key costs no more than a rare one.
FRAMES_A_KEY = 16
# The longest run. Merging holds one in memory, at eight bytes an entry.
MOST_ENTRIES = 64_000_000


class KeyFile:
    """Keys and frames have 32 bits each, and an entry is the two as one number. Frames come in rising order."""

    def __init__(self, directory: Path, names: Sequence[str]) -> None:
        self._directory = directory
        try:
            self._runs: list[tuple[str, Ints]] = [
                (it, np.load(directory / it, mmap_mode="r")) for it in names
            ]
        except (ValueError, EOFError) as error:
            raise OSError("a file of keys is malformed") from error

    def add(self, keys: Ints, frame_ids: Ints) -> None:
        runs = [*self._runs, _merged([_entries(keys, frame_ids)])]
        self._runs = [
            runs[span.start] if len(span) == 1 else _merged([runs[index][1] for index in span])
            for span in merge_runs([len(run) for _, run in runs], MOST_ENTRIES)
        ]

    def earlier(self, keys: Ints, frame_ids: Ints) -> tuple[Ints, Ints]:
        """The frames under each of (N,) keys that came before its own frame, each beside the key's position."""
        order = np.argsort(_entries(keys, frame_ids))  # neighbours then read the same stretch of a run
        bounds = np.column_stack([_entries(keys, 0 * frame_ids), _entries(keys, frame_ids)])[order]
        room, positions, found = np.full(len(keys), FRAMES_A_KEY), [order[:0]], [frame_ids[:0]]
        for _, run in reversed(self._runs):
            starts, ends = np.searchsorted(run, bounds).T
            counts = np.minimum(ends - starts, room)
            room -= counts
            places = np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())
            positions.append(np.repeat(order, counts))
            found.append(run[places].astype(np.uint32))
        return np.concatenate(positions), np.concatenate(found)

    def save(self) -> list[str]:
        """The names to open it with, once every run is on disk."""
        for index, (name, run) in enumerate(self._runs):
            if not isinstance(run, np.memmap):
                np.save(self._directory / name, run)
                flush(self._directory / name)
                self._runs[index] = name, np.load(self._directory / name, mmap_mode="r")
        flush(self._directory)
        return [name for name, _ in self._runs]

    def prune(self) -> None:
        """Remove the runs that were merged, once the new names are safe."""
        for file in set(self._directory.glob("*.npy")) - {self._directory / name for name, _ in self._runs}:
            with suppress(PermissionError):  # Windows, while it is mapped: the next call tries again
                file.unlink()


def _entries(keys: Ints, frame_ids: Ints) -> Ints:
    return np.asarray(keys.astype(np.uint64) << 32 | frame_ids.astype(np.uint64))


def _merged(parts: Sequence[Ints]) -> tuple[str, Ints]:
    run = np.concatenate(parts)
    run.sort()
    return f"keys-{uuid.uuid4().hex[:12]}.npy", run
