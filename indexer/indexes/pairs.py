"""Which file has which frame. Joining them in the catalogue takes seconds in a large one, so a copy is kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from indexer.indexes.derived import Builder, Derivation, Loader, Piece
from indexer.store import contents, records
from indexer.store.catalogue import Catalogue, Counter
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
            kept = ~among(old.frame_ids, contents.changed_frame_ids(catalogue, old.revision))
            files, frame_ids = np.append(old.files[kept], files), np.append(old.frame_ids[kept], frame_ids)
        return cls(revision, files, frame_ids)

    @classmethod
    def load(cls, directory: Path) -> Self:
        files, frame_ids = np.load(directory / "pairs.npy", mmap_mode="r")
        return cls(int(np.load(directory / "revision.npy")), files, frame_ids)

    def save(self, directory: Path) -> None:
        np.save(directory / "pairs.npy", [self.files, self.frame_ids])
        np.save(directory / "revision.npy", self.revision)


class PairsCopy(Derivation[Pairs]):
    """A small collection never needs one."""

    kind = "pairs"
    depends_on = ("revision",)

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        return changes["revision"] >= MOST_CHANGES

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        catalogue = builder.collection.catalogue
        with catalogue.reading():
            pairs = Pairs.current(catalogue, None)
        return Piece([builder.write(pairs)])

    def load(self, loader: Loader, piece: Piece, before: Pairs | None) -> Pairs | None:
        return loader.read(piece.names[0], Pairs.load) if piece.names else None


PAIRS = PairsCopy()
