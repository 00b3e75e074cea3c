"""Taking encodings from another collection that has the same files, so that none is encoded twice."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from indexer.catalogue import contents, file_rows
from indexer.catalogue.collection import Collection
from indexer.durable import CHECKSUMS
from indexer.progress import Progress
from indexer.sync.identity import Arrival
from indexer.sync.plan import hash_arrivals


def borrow(
    collection: Collection, lenders: Sequence[Path], arrivals: list[Arrival], progress: Progress
) -> None:
    """Copy into the collection the encodings that the other collections have of these files."""
    for lender in map(Collection, lenders):
        if _model_of(lender) == _model_of(collection):
            sizes = set(file_rows.sizes(lender.catalogue))
            likely = [it for it in arrivals if it.entry.size in sizes and it.change != "deleted"]
            hash_arrivals([it for it in likely if it.hash is None], progress)
            hashes = dict.fromkeys(it.hash for it in likely if it.hash)
            collection.catalogue.write_each(
                hashes, partial(contents.copy, lender.catalogue, collection.catalogue)
            )


def _model_of(collection: Collection) -> object:
    checksums = collection.model.directory / CHECKSUMS
    return collection.model.preset, checksums.is_file() and json.loads(checksums.read_bytes())
