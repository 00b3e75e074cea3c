"""Indexes and models derived from the catalogue: immutable directories, published by recording their names.

A new kind of piece is one Derivation, and one entry in the list that readers and `refresh` are given.
"""

import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from indexer.catalogue.catalogue import Catalogue, Counter
from indexer.catalogue.collection import Collection
from indexer.durable import entries, new_directory

T = TypeVar("T")

# By kind, the changes that have outdated a piece.
Staleness = dict[str, dict[Counter, int]]


@dataclass(frozen=True)
class Piece:
    """What is published of one kind. With no `names`, there was nothing to make it from."""

    names: list[str] = field(default_factory=list)
    """Its directories in `derived/`."""
    notes: dict[str, int] = field(default_factory=dict)
    """What its derivation wants to remember."""
    counters: dict[Counter, int] = field(default_factory=dict)
    """The catalogue's counters when the build began."""


class Saveable(Protocol):
    def save(self, directory: Path) -> None: ...


@dataclass(frozen=True)
class Builder:
    """What a derivation builds with. `still_to_come` counts the frames that an indexer is about to add."""

    collection: Collection
    threads: int = 1
    still_to_come: int = 0

    def write(self, part: Saveable) -> str:
        """Save a part in a new directory, and return its name."""
        name = f"{type(part).__name__.lower()}-{uuid.uuid4().hex[:12]}"
        with new_directory(self.collection.derived / name) as draft:
            part.save(draft)
        return name

    def publish(self, kind: str, piece: Piece) -> None:
        """Record a piece as current. Readers load it with their next request."""
        catalogue = self.collection.catalogue
        with catalogue.writing():
            key = catalogue.of_model("published")
            catalogue.put(key, (catalogue.get(key) or {}) | {kind: asdict(piece)})


@dataclass(frozen=True)
class Loader:
    """What a derivation loads with, within one read transaction."""

    collection: Collection
    kept: dict[str, Any]
    """By name, the directories that this reader has loaded."""
    has_searchers: bool = False

    def read(self, name: str, load: Callable[[Path], T]) -> T:
        """Load a directory, once for each reader."""
        if name not in self.kept:
            self.kept[name] = load(self.collection.derived / name)
        part: T = self.kept[name]
        return part


class Derivation(ABC, Generic[T]):
    """How one kind of piece is kept up to date, and read as a T."""

    kind: ClassVar[str]
    depends_on: ClassVar[tuple[Counter, ...]]

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        """Whether to rebuild. `changes` says how far each counter in `depends_on` has risen since the last build."""
        return any(changes.values())

    @abstractmethod
    def build(self, builder: Builder, earlier: Piece) -> Piece:
        """Build a piece. It may reuse any directory of the `earlier` one."""

    @abstractmethod
    def load(self, loader: Loader, piece: Piece, before: T | None) -> T | None:
        """Load a piece, adding what the catalogue has gained since. `before` is the reader's last result."""

    def changes(self, piece: Piece, counters: dict[Counter, int]) -> dict[Counter, int]:
        return {name: counters[name] - piece.counters.get(name, 0) for name in self.depends_on}


def published(catalogue: Catalogue) -> dict[str, Piece]:
    """The current pieces, by kind."""
    return _pieces(catalogue, catalogue.of_model("published"))


def names_in_use(catalogue: Catalogue) -> set[str]:
    return {name for piece in published(catalogue).values() for name in piece.names}


def is_whole(collection: Collection) -> bool:
    """Whether every published directory is there."""
    return all((collection.derived / name).is_dir() for name in names_in_use(collection.catalogue))


def stale(catalogue: Catalogue, derivations: Sequence[Derivation[Any]]) -> Staleness:
    pieces, counters = published(catalogue), catalogue.counters()
    found = {}
    for derivation in derivations:
        piece = pieces.get(derivation.kind, Piece())
        if derivation.is_stale(piece, changes := derivation.changes(piece, counters)):
            found[derivation.kind] = changes
    return found


def rebuild(builder: Builder, derivations: Sequence[Derivation[Any]], afresh: bool = False) -> None:
    """Rebuild the stale pieces, in order, while readers carry on.

    `afresh`, or where a directory has been lost, nothing that was published is relied on.
    """
    collection, catalogue = builder.collection, builder.collection.catalogue
    afresh = afresh or not is_whole(collection)
    for derivation in derivations:
        with publishing(collection):
            if catalogue.is_superseded:  # the conversion has brought everything up to date
                return
            if afresh or stale(catalogue, [derivation]):
                counters = catalogue.counters()
                earlier = Piece() if afresh else published(catalogue).get(derivation.kind, Piece())
                piece = derivation.build(builder, earlier)
                builder.publish(derivation.kind, replace(piece, counters=counters))


def leftovers(collection: Collection) -> list[Path]:
    """The directories that no piece names. The caller holds the publish lock."""
    pieces = [_pieces(collection.catalogue, key).values() for key in ("published", "next_published")]
    in_use = {name for piece in chain(*pieces) for name in piece.names}
    found = [*entries(collection.derived), *collection.derived.glob(".draft-*")]
    return [path for path in found if path.name not in in_use]


def _pieces(catalogue: Catalogue, key: str) -> dict[str, Piece]:
    return {kind: Piece(**piece) for kind, piece in (catalogue.get(key) or {}).items()}


@contextmanager
def publishing(collection: Collection) -> Iterator[None]:
    """Hold the publish lock, and afterwards remove the directories that no piece names."""
    with collection.lock("publish"):
        try:
            yield
        finally:
            for directory in leftovers(collection):
                # Windows refuses while a reader has a file mapped. The next publisher tries again.
                shutil.rmtree(directory, ignore_errors=True)
