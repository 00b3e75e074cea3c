"""A collection in forms that other programs read: a table with its vectors, sidecars, and the portable codebook."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from indexer.annotations import Annotations
from indexer.annotations.xmp import to_xmp
from indexer.catalogue import contents, records
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.folders import known_folders
from indexer.catalogue.records import Record
from indexer.durable import rename
from indexer.encoding.model_files import CodebookKind, load_codebook, write_codebooks
from indexer.errors import CollectionError
from indexer.filters import store as filtered
from indexer.indexes.reader import Reader
from indexer.indexes.vocabulary import Vocabulary
from indexer.names import Paths, readable
from indexer.spreadsheet import writing_rows
from models.words.codebook import Codebook

TABLE, VECTORS = "images.csv", "vectors.npy"
_COLUMNS = "id external_id folder path kind frame time_s width height bytes sha256 label lat lon".split()  # noqa: SIM905
_COLUMNS += ["place", "taken_at", "tags"]
_BATCH = 1024


def export_images(collection: Collection, directory: Path) -> int:
    """One row of the table, and one vector, for each frame of each image. Returns how many."""
    catalogue, vocabulary = collection.catalogue, _vocabulary(collection)
    directory.mkdir(parents=True, exist_ok=True)
    with (
        _new_file(directory / TABLE) as table_draft,
        _new_file(directory / VECTORS) as vectors_draft,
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
                write_row(_row(record, keys))
    return count


def export_sidecars(collection: Collection, directory: Path) -> int:
    """An XMP sidecar for each image that has tags, a place, a date or a caption. Returns how many.

    They lie as the photos do, so that the tree can be copied over theirs. Several folders get a tree each.
    """
    catalogue, folders = collection.catalogue, known_folders(collection.catalogue)
    names = Counter(folder.name for folder in folders)
    trees = {
        path: directory / (f"{path.name}-{it.id}" if names[path.name] > 1 else path.name)
        if len(folders) > 1
        else directory
        for path, it in folders.items()
    }
    sidecars = {}
    with catalogue.reading():
        for it in filtered.every_frame(catalogue):
            said = Annotations(it.taken_at, tuple(it.tags), it.metadata.get("caption"), None, it.location)
            if not it.frame and said != Annotations():
                photo = trees[it.folder] / it.path if it.folder else directory / "uploads" / f"{it.id}"
                sidecars[photo.with_name(f"{photo.name}.xmp")] = said
    indexed = Paths(folders)
    for parent in {directory, *(file.parent for file in sidecars)}:
        if folder := indexed.holding(parent):
            raise CollectionError(
                f"That would write into {readable(folder)}, which is indexed. Name another place."
            )
    if taken := next((file for file in sidecars if os.path.lexists(file)), None):
        raise CollectionError(f"{readable(taken)} exists already. Name an empty place.")
    for file, said in sidecars.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        with _new_file(file) as draft:
            draft.write_bytes(to_xmp(said))
    return len(sidecars)


def export_codebook(collection: Collection, file: Path) -> None:
    """The keypoints' words and, of a collection with the papers' features, the dense ones too."""
    codebooks: dict[CodebookKind, Codebook] = {"keypoint": _vocabulary(collection).codebook}
    if dense := load_codebook(collection.model, "dense"):
        codebooks["dense"] = dense
    with _new_file(file) as draft:
        write_codebooks(draft, codebooks)


def _vocabulary(collection: Collection) -> Vocabulary:
    vocabulary = Reader(collection).snapshot().vocabulary
    if vocabulary is None or not filtered.count(collection.catalogue):
        raise CollectionError("The collection has no images, so there is nothing to export.")
    return vocabulary


@contextmanager
def _new_file(target: Path) -> Iterator[Path]:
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


def _row(record: Record, keys: list[str]) -> list[object]:
    place = record.location
    return [
        *(record.id, record.external_id, record.folder and readable(record.folder), readable(record.path)),
        *(record.kind, record.frame, record.time_s, record.width, record.height, record.size),
        *(record.content, record.label, place and place.lat, place and place.lon),
        *(record.place, record.taken_at, "; ".join(record.tags) or None),
        *(record.metadata.get(key) for key in keys),
    ]
