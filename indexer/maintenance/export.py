"""A collection in forms that other programs read: a table with its vectors, and the codebook."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.folders import known_folders
from indexer.catalogue.records import Record
from indexer.durable import rename
from indexer.encoding.model_files import CodebookKind, load_codebook, write_codebooks
from indexer.errors import CollectionError
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.indexes.reader import Reader
from indexer.indexes.vocabulary import Vocabulary
from indexer.names import Paths, readable
from indexer.passes.ocr import store as ocr_store
from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip import store as siglip_store
from indexer.spreadsheet import writing_rows
from models.arrays import Floats, Ints, among
from models.siglip.windows import WIDTH
from models.words.codebook import Codebook

TABLE, VECTORS, SIGLIP_VECTORS = "images.csv", "vectors.npy", "siglip.npy"
_COLUMNS = "id external_id folder path kind frame time_s width height bytes sha256 label lat lon".split()  # noqa: SIM905
_COLUMNS += ["place", "taken_at", "tags", "words"]
_BATCH = 1024


@dataclass(frozen=True)
class TableExport:
    rows: int
    files: list[Path]
    without_siglip: int
    """The rows that SigLIP's pass has yet to reach, if it is on."""


def export_images(collection: Collection, directory: Path, filters: Filters = EVERYTHING) -> TableExport:
    """One row of the table, and one vector of each model, for each frame of each image."""
    catalogue, vocabulary = collection.catalogue, _vocabulary(collection)
    require_images(catalogue, filters)
    embedders = {VECTORS: partial(_embeddings, catalogue, vocabulary)}
    if SIGLIP.is_on(catalogue):
        embedders[SIGLIP_VECTORS] = partial(_siglip_vectors, catalogue)
    directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        drafts = {name: stack.enter_context(new_file(directory / name)) for name in (TABLE, *embedders)}
        write_row = stack.enter_context(writing_rows(drafts[TABLE]))
        arrays = {name: stack.enter_context(drafts[name].open("wb")) for name in embedders}
        stack.enter_context(catalogue.reading())
        rows, keys = filtered.count_frames(catalogue, filters), filtered.metadata_keys(catalogue, filters)
        write_row([*_COLUMNS, *(f"metadata.{key}" for key in keys)])
        lacking = 0
        for batch in _batches(catalogue, filters):
            for record in batch:
                write_row(_row(record, keys, ocr_store.text(catalogue, record.frame_id)))
            for name, embed in embedders.items():
                vectors = embed(np.array([record.frame_id for record in batch]))
                _append(arrays[name], vectors, rows)
                lacking += int(np.isnan(vectors[:, 0]).sum())
    return TableExport(rows, [directory / name for name in drafts], lacking)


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


def require_images(catalogue: Catalogue, filters: Filters) -> int:
    """How many pass, which is at least one."""
    if not (count := filtered.count(catalogue, filters)):
        cause = "The collection has no images" if filters == EVERYTHING else "No image passes the filters"
        raise CollectionError(f"{cause}, so there is nothing to export.")
    return count


def require_outside(catalogue: Catalogue, directories: Iterable[Path]) -> None:
    indexed = Paths(known_folders(catalogue))
    for directory in directories:
        if folder := indexed.holding(directory):
            raise CollectionError(
                f"That would write into {readable(folder)}, which is indexed. Name another place."
            )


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


def _embeddings(catalogue: Catalogue, vocabulary: Vocabulary, frame_ids: Ints) -> Floats:
    found, features = contents.features(catalogue, frame_ids)
    return vocabulary.embed(features)[np.searchsorted(found, frame_ids)]


def _siglip_vectors(catalogue: Catalogue, frame_ids: Ints) -> Floats:
    """NaN for the frames that have none yet."""
    found, stored = siglip_store.read(catalogue, frame_ids)
    vectors, has_one = np.full((len(frame_ids), WIDTH), np.nan, np.float32), among(frame_ids, found)
    vectors[has_one] = stored[np.searchsorted(found, frame_ids[has_one])]
    return vectors


def _append(file: BinaryIO, vectors: Floats, rows: int) -> None:
    """To a .npy file that is to have so many `rows`."""
    if not file.tell():
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, vectors.shape[1])}
        np.lib.format.write_array_header_1_0(file, header)
    file.write(vectors.astype("<f4").tobytes())


def _batches(catalogue: Catalogue, filters: Filters) -> Iterator[list[Record]]:
    frames = filtered.every_frame(catalogue, filters)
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
