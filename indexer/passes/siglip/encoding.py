"""The second pass: a text vector for each frame, from its thumbnail. It may be stopped at any moment."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

from indexer.catalogue import text_state
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, rebuild
from indexer.passes.siglip import store as text_vectors
from indexer.passes.siglip.index import TEXT, WINDOWS
from indexer.passes.siglip.jobs import Thumbnails, encode_in_threads
from indexer.passes.siglip.model import TextModel
from indexer.progress import Progress
from indexer.sync.update import Workforce
from models.arrays import Floats

# Frames in one task: more spreads Dask's few milliseconds thinner, and leaves workers idle at the end.
BATCH = 4
# How long a vector may wait to be stored and searchable. Each publishing takes some tens of milliseconds.
PUBLISH_EVERY_S = 3


def fill_in(collection: Collection, model: TextModel, workforce: Workforce, progress: Progress) -> None:
    """Until no frame waits, or search by description is turned off. The caller holds the text lock."""
    catalogue = collection.catalogue
    done, total = text_state.counts(catalogue, text_state.passed(catalogue))
    progress(text_state.ENCODING, done, total)
    unstored: dict[int, Floats | None] = {}
    published_at = time.monotonic()
    with closing(_encode(_batches(catalogue), model, workforce)) as encoded:
        for vectors in encoded:
            unstored |= vectors
            done += len(vectors)
            progress(text_state.ENCODING, done, max(done, total))
            if time.monotonic() - published_at > PUBLISH_EVERY_S:
                _publish(collection, unstored)
                unstored, published_at = {}, time.monotonic()
    _publish(collection, unstored)


def _batches(catalogue: Catalogue) -> Iterator[Thumbnails]:
    after = text_state.passed(catalogue)
    while text_state.is_on(catalogue) and (batch := text_state.waiting(catalogue, after, BATCH)):
        after = batch[-1][0]
        yield batch


def _encode(
    batches: Iterator[Thumbnails], model: TextModel, workforce: Workforce
) -> Generator[dict[int, Floats | None], None, None]:
    if workforce.scheduler:
        from indexer.passes.siglip.cluster import encode_thumbnails_on_cluster

        return encode_thumbnails_on_cluster(workforce.scheduler, batches, model.weights_folder)
    return encode_in_threads(model, batches, workforce.workers)


def _publish(collection: Collection, vectors: dict[int, Floats | None]) -> None:
    catalogue = collection.catalogue
    if vectors:
        with catalogue.writing():
            for frame_id, vector in vectors.items():
                if vector is not None:
                    text_vectors.store(catalogue, frame_id, vector[0], vector[1:])
            text_state.advance(catalogue, max(vectors))
    rebuild(Builder(collection.current()), [TEXT, WINDOWS])
