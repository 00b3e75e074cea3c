"""Finding the copy that takes over the corrections of a file that has gone from the disk."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from indexer.catalogue import contents, correction_transfer
from indexer.catalogue.collection import Collection
from indexer.catalogue.file_rows import Known
from indexer.duplicates import store
from indexer.duplicates.pair_store import open_copy_search
from indexer.duplicates.ranking import path_rank
from indexer.duplicates.search import Still, read_still
from indexer.errors import CollectionError
from indexer.filters.filters import EVERYTHING
from indexer.indexes.picture_index import SEGMENTS
from indexer.indexes.reader import Reader
from models.duplicates.copies import could_be_shots
from models.duplicates.thumbnails import is_plain_copy

# The nearest pictures among which a copy is sought, where the search for copies has not found one.
NEIGHBOURS = 6


def find_successors(collection: Collection, departures: Iterable[Known]) -> dict[int, tuple[Path, str]]:
    """By a departure's id, the folder and path of the copy that remains. Call it before their contents are dropped."""
    catalogue, successors = collection.catalogue, {}
    reader = Reader(collection, [SEGMENTS])  # it loads nothing until it is asked
    for row_id, content in correction_transfer.corrected_contents(
        catalogue, (row.id for row in departures)
    ).items():
        files = store.files_with(catalogue, [content])
        files = files or store.files_with(catalogue, _copies(collection, reader, content))
        if (copy := min(files, key=path_rank, default=None)) and copy.folder:
            successors[row_id] = copy.folder, copy.path
    return successors


def _copies(collection: Collection, reader: Reader, content: str) -> list[str]:
    """The contents that are whole, unedited copies. A correction need not be true of a crop or an edit."""
    catalogue, compared = collection.catalogue, {}
    gone = read_still(catalogue, store.frame_id_of(catalogue, content))
    with suppress(CollectionError), open_copy_search(collection.root) as search:
        compared = search.changes_of(content)
    found = [other for other, change in compared.items() if change not in (None, "cropped", "edited")]
    if gone:
        with suppress(CollectionError):  # damaged indexes are rebuilt later in the run
            snapshot = reader.snapshot()
            _, [features] = contents.features(catalogue, np.array([gone.frame_id]))
            hits = snapshot.by_embedding(snapshot.embed(features), snapshot.mask(EVERYTHING), NEIGHBOURS)
            near = filter(None, (read_still(catalogue, frame_id) for frame_id in hits.frame_ids.tolist()))
            found += [
                it.content for it in near if it.content not in compared and _looks_like_a_copy(gone, it)
            ]
    return found


def _looks_like_a_copy(gone: Still, other: Still) -> bool:
    """With one original gone, thumbnails must decide."""
    is_alike = (gone.width, gone.height) == (other.width, other.height) and could_be_shots(
        gone.size, other.size
    )
    if is_alike and gone.thumbnail.jpeg != other.thumbnail.jpeg:
        return False
    return is_plain_copy(gone.thumbnail, other.thumbnail)
