"""Which file has which frame, date, folder and kind. A large catalogue takes seconds to say, so a copy is kept."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue, Counter
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece
from indexer.filters import store as filtered
from indexer.filters.common_lookups import CommonLookups
from indexer.filters.conditions import COLUMNS, AllOf, AnyOf, Between, Condition, Lookup, Not
from models.arrays import Ints, Mask, among, integers

# The copy is written again after so many changes, each of which a new reader has to look up.
MOST_CHANGES = 10_000


_TYPES = {"file_id": np.int32, "frame_id": np.int32, "frame": np.int32, "taken": np.int64, "folder": np.int32}


@dataclass(frozen=True)
class Pairs:
    """A table as of a `revision`, with a row for each frame of each present file.

    Its (N,) `columns` are `file_id`, `frame_id`, `frame`, and those that conditions name.
    """

    revision: int
    columns: dict[str, Ints]
    common: CommonLookups | None = None

    @classmethod
    def current(cls, catalogue: Catalogue, old: Self | None) -> Self:
        """The table as it is now, from `old` and the frames changed since. Call it within a transaction."""
        revision = catalogue.revision()
        if old and old.revision >= revision:  # if newer, the next revision's changes put a mask right
            return old
        listed = filtered.pairs(catalogue, list(COLUMNS), AllOf(()), old.revision if old else None)
        columns = {
            name: integers(numbers).astype(_TYPES.get(name, np.int8))
            for name, numbers in zip(("file_id", "frame_id", "frame", *COLUMNS), listed, strict=True)
        }
        if old:
            kept = ~among(old.columns["frame_id"], contents.changed_frame_ids(catalogue, old.revision))
            columns = {name: np.append(old.columns[name][kept], new) for name, new in columns.items()}
        return cls(revision, columns, old.common if old else None)

    @classmethod
    def load(cls, directory: Path) -> Self:
        columns = {file.stem: np.load(file, mmap_mode="r") for file in directory.glob("[!.]*.npy")}
        return cls(int(columns.pop("revision")), columns)

    def save(self, directory: Path) -> None:
        for name, column in self.columns.items():
            np.save(directory / name, column)
        np.save(directory / "revision", self.revision)

    def passing(self, catalogue: Catalogue, condition: Condition) -> Mask:
        """Which rows pass. The catalogue gives file ids, whose frames are far quicker to find here than there."""
        match condition:
            case Between(column, low, high):
                return (low <= self.columns[column]) & (self.columns[column] <= high)
            case Lookup():
                file_ids = self.columns["file_id"]
                if self.common and (saved := self.common.passing(catalogue, condition, file_ids)) is not None:
                    return saved
                return among(file_ids, integers(filtered.files_passing(catalogue, condition)))
            case Not(part):
                return ~self.passing(catalogue, part)
            case AllOf(parts) | AnyOf(parts):
                join = np.logical_and if isinstance(condition, AllOf) else np.logical_or
                passes = np.full(len(self.columns["file_id"]), join.identity)
                for part in parts:
                    join(passes, self.passing(catalogue, part), out=passes)
                return passes


class PairsCopy(Derivation[Pairs]):
    """The table saved on disk, which a small collection does without. A very large one adds its common lookups."""

    kind = "pairs"
    depends_on = ("revision",)

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        return changes["revision"] >= MOST_CHANGES

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        catalogue = builder.collection.catalogue
        with catalogue.reading():
            pairs = Pairs.current(catalogue, None)
            common = CommonLookups.build(catalogue, pairs.columns["file_id"])
        return Piece([builder.write(it) for it in (pairs, common) if it])

    def load(self, loader: Loader, piece: Piece, before: Pairs | None) -> Pairs | None:
        if not piece.names:
            return None
        common = loader.read(piece.names[1], CommonLookups.load) if piece.names[1:] else None
        return replace(loader.read(piece.names[0], Pairs.load), common=common)


PAIRS = PairsCopy()
