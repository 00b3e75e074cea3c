"""The collection that an evaluation asks: the database folder and nothing else."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.homes import default_collection
from indexer.errors import CollectionError
from indexer.names import readable
from indexer.store import originals
from indexer.store.collection import Collection
from indexer.store.folders import known_folders


@contextmanager
def collection_root(database: Path, kept: Path | None) -> Iterator[Path]:
    """Where to index `database`: in `kept`, if that is fit for it, or else in a temporary directory."""
    if kept is None:
        with tempfile.TemporaryDirectory(prefix="lookalike-", ignore_cleanup_errors=True) as directory:
            yield Path(directory)
        return
    everyday = Path(os.environ.get("LOOKALIKE_COLLECTION") or default_collection())
    if kept.resolve() in (everyday.resolve(), default_collection().resolve()):
        raise CollectionError(f"{readable(kept)} is your default collection. Name another for an evaluation.")
    if Collection.exists(kept):
        catalogue = Collection(kept).catalogue
        others = [readable(folder) for folder in known_folders(catalogue) if folder != database.resolve()]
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
    database, queries = database.resolve(), queries.resolve()
    if database.is_relative_to(queries) or queries.is_relative_to(database):
        raise CollectionError(
            "DATABASE and QUERY overlap, so queries would find themselves. Keep them apart."
        )
