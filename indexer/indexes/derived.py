"""The `derived` directory: immutable pieces under new names, which the catalogue publishes by naming them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

from indexer.durable import new_directory
from indexer.store.catalogue import Catalogue
from indexer.store.collection import Collection


@dataclass(frozen=True)
class Published:
    """The pieces in use. Each count is the catalogue's as it stood when its piece was made."""

    vocabulary: str | None = None
    trained_for: int = 0
    """The frames that the vocabulary was sized for."""
    trained_at: int = 0
    """The last frame id that it was meant to cover."""
    segments: list[str] = field(default_factory=list)
    last_frame_id: int = 0
    """Newer frames are in no segment, and readers search them from memory."""
    classifier: str | None = None
    label_edits: int = 0
    classified_to: int = 0
    """The last frame in the classifier's own index."""
    calibration: str | None = None
    location_edits: int = 0
    calibrated_at: int = 0
    """The location edits when the calibration was last made afresh."""
    pairs: str | None = None
    paired_at: int = 0
    """The revision of the pairs of files and frames."""

    @classmethod
    def read(cls, catalogue: Catalogue) -> Self:
        return cls(**(catalogue.get("published") or {}))

    @property
    def names(self) -> set[str]:
        pieces = self.vocabulary, self.classifier, self.calibration, self.pairs, *self.segments
        return {name for name in pieces if name}

    def exists_in(self, collection: Collection) -> bool:
        return all((collection.derived / name).is_dir() for name in self.names)


class Piece(Protocol):
    def save(self, directory: Path) -> None: ...


def write(collection: Collection, piece: Piece) -> str:
    """Within `publishing`. Returns the piece's new name."""
    name = f"{type(piece).__name__.lower()}-{uuid.uuid4().hex[:12]}"
    with new_directory(collection.derived / name) as draft:
        piece.save(draft)
    return name


def switch(collection: Collection, published: Published) -> None:
    """Within `publishing`. Readers move to these pieces, all at once, with their next request."""
    with collection.catalogue.writing():
        collection.catalogue.put("published", vars(published))


@contextmanager
def publishing(collection: Collection) -> Iterator[Published]:
    """The right to change what is published. Whatever is left unnamed afterwards is removed."""
    with collection.lock("publish"):
        try:
            yield Published.read(collection.catalogue)
        finally:
            in_use = Published.read(collection.catalogue).names
            for directory in collection.derived.glob("*"):
                if directory.name not in in_use:
                    # Windows refuses while a reader has a file mapped. The next publisher tries again.
                    shutil.rmtree(directory, ignore_errors=True)
