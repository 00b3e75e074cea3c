"""The collection that an evaluation asks: the database folder and nothing else."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.default_collection import default_collection
from indexer.catalogue import originals
from indexer.catalogue.collection import Collection
from indexer.catalogue.folders import known_folders
from indexer.errors import CollectionError
from indexer.names import is_same, is_within, readable


@contextmanager
def collection_root(database: Path, kept: Path | None) -> Iterator[Path]:
    """Where to index `database`: in `kept`, if that is fit for it, or else in a temporary directory."""
    if kept is None:
        with tempfile.TemporaryDirectory(prefix="lookalike-", ignore_cleanup_errors=True) as directory:
            yield Path(directory)
        return
    everyday = Path(os.environ.get("LOOKALIKE_COLLECTION") or default_collection())
    if is_same(kept, everyday) or is_same(kept, default_collection()):
        raise CollectionError(f"{readable(kept)} is your default collection. Name another for an evaluation.")
    if Collection.exists(kept):
        catalogue = Collection(kept).catalogue
        others = [readable(folder) for folder in known_folders(catalogue) if not is_same(folder, database)]
        if originals.uploads(catalogue):
            others.append("uploaded images")
        if others:
            raise CollectionError(
                f"The collection in {readable(kept)} holds {', '.join(others)}, "
                "which would change the figures. Name another."
            )
    yield kept


def refuse_overlap(database: Path, queries: Path) -> None:
    """A class or a place would be learnt from the very picture that it is asked of."""
    if is_within(database, queries) or is_within(queries, database):
        raise CollectionError(
            "DATABASE and QUERY overlap, so queries would find themselves. Keep them apart."
        )
