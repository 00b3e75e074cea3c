from pathlib import Path

from app.cli.options import CollectionOption
from app.settings import default_collection


def index(folders: list[Path], collection: CollectionOption = None) -> None:
    """Create the collection, or bring it up to date."""
    from app import indexing

    _, result = indexing.index(indexing.IndexRequest(collection or default_collection(), folders))
    print(f"Encoded {result.encoded}.")
