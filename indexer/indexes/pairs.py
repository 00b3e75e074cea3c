"""Which file has which frame. Joining them in the catalogue takes seconds in a large one, so a copy is kept."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from indexer.indexes import derived
from indexer.store import records
from indexer.store.catalogue import Catalogue
from indexer.store.collection import Collection
from models.arrays import Ints, among, integers

# The copy is written again after so many changes, each of which a new reader has to look up.
MOST_CHANGES = 10_000


@dataclass(frozen=True)
class Pairs:
    """(N,) present `files`, each beside one of its (N,) `frames`, as of a `revision`."""

    revision: int
    files: Ints
    frame_ids: Ints

    @classmethod
    def current(cls, catalogue: Catalogue, old: Self | None) -> Self:
        """Within a transaction. Of `old` ones, only the frames that have changed are looked at again."""
        revision = catalogue.revision()
        if old and old.revision >= revision:  # if newer, the next revision's changes put a mask right
            return old
        listed = records.files_and_frames(catalogue, changed_after=old.revision if old else None)
        files, frame_ids = map(integers, listed)
        if old:
            kept = ~among(old.frame_ids, changed_frames(catalogue, old.revision))
            files, frame_ids = np.append(old.files[kept], files), np.append(old.frame_ids[kept], frame_ids)
        return cls(revision, files, frame_ids)

    @classmethod
    def load(cls, directory: Path) -> Self:
        files, frame_ids = np.load(directory / "pairs.npy", mmap_mode="r")
        return cls(int(np.load(directory / "revision.npy")), files, frame_ids)

    def save(self, directory: Path) -> None:
        np.save(directory / "pairs.npy", [self.files, self.frame_ids])
        np.save(directory / "revision.npy", self.revision)


def changed_frames(catalogue: Catalogue, since: int) -> Ints:
    return integers(catalogue.value("SELECT group_concat(frame) FROM changes WHERE revision > ?", [since]))


def publish_pairs(collection: Collection) -> None:
    """If the copy has fallen behind. A small collection never gets one."""
    catalogue = collection.catalogue
    with derived.publishing(collection) as published:
        if catalogue.revision() - published.paired_at >= MOST_CHANGES:
            with catalogue.reading():
                pairs = Pairs.current(catalogue, None)
            name = derived.write(collection, pairs)
            derived.switch(collection, replace(published, pairs=name, paired_at=pairs.revision))
