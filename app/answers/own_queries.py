"""Putting many of a collection's own images to it, in a process for each core. Threads would mostly take turns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from app.answers.engine import Engine
from app.answers.file_queries import TIMEOUT_S
from indexer.catalogue import records
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.encoding.workers import Lost, Pool
from indexer.errors import CollectionError, NotFound, Unavailable
from indexer.threads import usable_cores

Answer = TypeVar("Answer")
# Makes ready to ask an engine about one image after another. It must pickle.
Asker = Callable[[Engine], Callable[[Record], Answer | None]]

# So many images repay starting a worker.
IMAGES_A_WORKER = 100


def answer_each_own(
    engine: Engine, asker: Asker[Answer], image_ids: Sequence[int]
) -> Iterator[Answer | None]:
    """In the order of the images. One that is deleted meanwhile has no answer."""
    root, workers = engine.collection.root, min(usable_cores(), len(image_ids) // IMAGES_A_WORKER)
    if workers < 2:
        yield from map(_by_id(engine, asker), image_ids)
        return
    with closing(Pool(partial(_on_worker, root, asker), workers, partial(_ready, root, asker))) as pool:
        for outcome in pool.map(image_ids, lambda _: TIMEOUT_S):
            if isinstance(outcome, Lost):
                raise Unavailable("A worker hung or died. Memory may be short.")
            if isinstance(outcome, CollectionError):
                raise outcome
            yield outcome


def _by_id(engine: Engine, asker: Asker[Answer]) -> Callable[[int], Answer | None]:
    ask = asker(engine)

    def answer(image_id: int) -> Answer | None:
        with suppress(NotFound):
            return ask(records.by_id(engine.collection.catalogue, image_id))
        return None

    return answer


@lru_cache(1)
def _ready(root: Path, asker: Asker[Answer]) -> Callable[[int], Answer | None]:
    return _by_id(Engine(Collection(root), model_threads=1), asker)


def _on_worker(root: Path, asker: Asker[Answer], image_id: int) -> Answer | CollectionError | None:
    try:
        return _ready(root, asker)(image_id)
    except CollectionError as error:
        return error
