"""What a collection holds. It needs no model and no numeric library, so it answers at once."""

from importlib.metadata import version

from app.schemas import Info
from indexer.catalogue import file_rows, records
from indexer.catalogue.collection import Collection
from indexer.catalogue.folders import known_folders
from indexer.catalogue.migrations import FORMAT_VERSION
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.names import readable
from indexer.passes.siglip import SIGLIP


def info(collection: Collection) -> Info:
    catalogue = collection.catalogue
    return Info(
        version=version("lookalike"),
        format_version=FORMAT_VERSION,
        features=collection.model.preset.name,
        images=filtered.count(catalogue),
        labels=records.label_count(catalogue),
        located=filtered.count(catalogue, Filters(located=True)),
        failed=file_rows.count_failed(catalogue),
        folders=[readable(folder) for folder in known_folders(catalogue)],
        text=SIGLIP.is_on(catalogue),
        indexing=collection.being_indexed,
    )
