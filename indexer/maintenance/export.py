"""A collection in forms that other programs read: a table with its vectors, and the codebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from indexer.catalogue import contents, records
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.durable import rename
from indexer.encoding.model_files import CodebookKind, load_codebook, write_codebooks
from indexer.errors import CollectionError
from indexer.filters import store as filtered
from indexer.indexes.reader import Reader
from indexer.indexes.vocabulary import Vocabulary
from indexer.names import readable
from indexer.passes.ocr import store as ocr_store
from indexer.spreadsheet import writing_rows
from models.words.codebook import Codebook

TABLE, VECTORS = "images.csv", "vectors.npy"
_COLUMNS = "id external_id folder path kind frame time_s width height bytes sha256 label lat lon".split()  # noqa: SIM905
_COLUMNS += ["place", "taken_at", "tags", "words"]
_BATCH = 1024


def export_images(collection: Collection, directory: Path) -> int:
    """One row of the table, and one vector, for each frame of each image. Returns how many."""
    catalogue, vocabulary = collection.catalogue, _vocabulary(collection)
    directory.mkdir(parents=True, exist_ok=True)
    with (
        new_file(directory / TABLE) as table_draft,
        new_file(directory / VECTORS) as vectors_draft,
        writing_rows(table_draft) as write_row,
        vectors_draft.open("wb") as vectors,
        catalogue.reading(),
    ):
        count, keys = records.count_with_frames(catalogue), records.metadata_keys(catalogue)
        write_row([*_COLUMNS, *(f"metadata.{key}" for key in keys)])
        for batch in _batches(catalogue):
            frame_ids = np.array([record.frame_id for record in batch])
            found, features = contents.features(catalogue, frame_ids)
            embeddings = vocabulary.embed(features)[np.searchsorted(found, frame_ids)].astype("<f4")
            if not vectors.tell():
                header = {"descr": "<f4", "fortran_order": False, "shape": (count, embeddings.shape[1])}
                np.lib.format.write_array_header_1_0(vectors, header)
            vectors.write(embeddings.tobytes())
            for record in batch:
                write_row(_row(record, keys, ocr_store.text(catalogue, record.frame_id)))
    return count


def export_codebook(collection: Collection, file: Path) -> None:
    """The keypoints' words and, of a collection with the papers' features, the dense ones too."""
    codebooks: dict[CodebookKind, Codebook] = {"keypoint": _vocabulary(collection).codebook}
    if dense := load_codebook(collection.model, "dense"):
        codebooks["dense"] = dense
    with new_file(file) as draft:
        write_codebooks(draft, codebooks)


def _vocabulary(collection: Collection) -> Vocabulary:
    vocabulary = Reader(collection).snapshot().vocabulary
    if vocabulary is None or not filtered.count(collection.catalogue):
        raise CollectionError("The collection has no images, so there is nothing to export.")
    return vocabulary


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    """A draft that gets the name only when it is whole."""
    if target.exists():
        raise CollectionError(f"{target} exists already. Remove it, or name another place.")
    if not target.parent.is_dir():
        raise CollectionError(f"{target.parent} is not a folder.")
    draft = target.with_name(f".{target.name}.draft")
    try:
        yield draft
        rename(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _batches(catalogue: Catalogue) -> Iterator[list[Record]]:
    frames = filtered.every_frame(catalogue)
    while batch := list(islice(frames, _BATCH)):
        yield batch


def _row(record: Record, keys: list[str], words: str) -> list[object]:
    place = record.location
    return [
        *(record.id, record.external_id, record.folder and readable(record.folder), readable(record.path)),
        *(record.kind, record.frame, record.time_s, record.width, record.height, record.size),
        *(record.content, record.label, place and place.lat, place and place.lon),
        *(record.place, record.taken_at, "; ".join(record.tags) or None, words or None),
        *(record.metadata.get(key) for key in keys),
    ]
