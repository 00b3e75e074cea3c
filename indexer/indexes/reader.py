"""Keeping up with a collection: a new snapshot whenever the catalogue or a published piece has changed."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from zipfile import BadZipFile

from indexer.catalogue import contents, derived
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Derivation, Loader, Piece
from indexer.errors import CollectionError, Outdated
from indexer.filters.masks import Masks
from indexer.filters.pairs import PAIRS
from indexer.indexes.classes import CLASSES
from indexer.indexes.picture_index import SEGMENTS
from indexer.indexes.snapshot import Searchers, Snapshot

T = TypeVar("T")

# What any search reads, in the order of building.
INDEXES: tuple[Derivation[Any], ...] = (SEGMENTS, PAIRS, CLASSES)

# What a missing or damaged piece raises. FAISS raises RuntimeError.
_UNREADABLE = OSError, RuntimeError, ValueError, EOFError, KeyError, BadZipFile


class Reader:
    """The source of up-to-date snapshots. Thread-safe, and it never waits for a writer."""

    def __init__(
        self,
        collection: Collection,
        derivations: Sequence[Derivation[Any]] = INDEXES,
        searchers: Searchers | None = None,
    ) -> None:
        self._catalogue, self._derivations, self._searchers = collection.catalogue, derivations, searchers
        self._loader = Loader(collection, {}, has_searchers=searchers is not None)
        self._lock = threading.Lock()
        self.masks = Masks(self._catalogue)
        self._latest = Snapshot(self._catalogue, self.masks)
        self._published: dict[str, Piece] = {}

    def snapshot(self) -> Snapshot:
        """A snapshot with every write that was acknowledged before the call."""
        with self._lock:
            while True:
                with self._catalogue.reading():
                    published, revision = derived.published(self._catalogue), self._catalogue.revision()
                    try:
                        if (revision, published) != (self._latest.revision, self._published):
                            self._latest, self._published = self._caught_up(published, revision), published
                        return self._latest
                    except _UNREADABLE as error:
                        fault = error
                if derived.published(self._catalogue) == published:  # or else a piece was just replaced
                    raise CollectionError(
                        "The collection's indexes are missing or damaged. `lookalike check --repair` rebuilds them."
                    ) from fault

    def answer(self, question: Callable[[Snapshot], T]) -> T:
        """Answer from the latest snapshot, and once more if an index is replaced meanwhile."""
        try:
            return question(self.snapshot())
        except Outdated:
            return question(self.snapshot())

    def _caught_up(self, published: dict[str, Piece], revision: int) -> Snapshot:
        self._catalogue.require_current()
        before = self._latest
        pieces = {
            it.kind: it.load(self._loader, published.get(it.kind, Piece()), before.piece(it))
            for it in self._derivations
        }
        for name in self._loader.kept.keys() - derived.names_in_use(self._catalogue):
            del self._loader.kept[name]
        self.masks.begin_from(pieces.get(PAIRS.kind))
        last_frame_id = contents.last_frame_id(self._catalogue)
        return Snapshot(self._catalogue, self.masks, revision, last_frame_id, pieces, self._searchers)
