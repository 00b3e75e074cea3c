"""One question about many files, or many of a collection's own images, in a process for each core."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Generic, TypeVar

from app.answers.engine import Engine
from app.answers.live_engine import LiveEngine
from app.parsing import BadOption
from app.retrieval.examples import Examples
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from app.schemas import Search
from indexer.catalogue import records
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.encoding.workers import Lost, WorkerPool
from indexer.errors import CollectionError, NotFound, Unavailable
from indexer.media import MediaError, Region
from indexer.names import readable
from indexer.scanning.scan import scan
from indexer.threads import usable_cores

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# For one item, which may be a long video.
TIMEOUT_S = 300
# The collection's own images need no decoding, so it takes this many to repay starting a worker.
IMAGES_A_WORKER = 100


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """A question to put to files. `ask` is a method of Engine with its options, and must pickle."""

    root: Path
    ask: Callable[[Engine, Query], Answer]
    region: Region | None = None

    def answer(self, engine: Engine, file: Path) -> Answer | str:
        """The answer, or the reason why the file could not be read."""
        try:
            with file.open("rb") as stream:
                query = engine.read(stream, self.region)
            return self.ask(engine, query)
        except MediaError as error:
            return str(error)
        except OSError as error:
            return f"It could not be read: {error.strerror or error}."
        except MemoryError:
            return "There was not enough memory to decode it."


def search_with_examples(
    engine: Engine, query: Query, options: SearchOptions, like: Sequence[str], unlike: Sequence[str]
) -> Search:
    """Each example is an image's id, or else a file's path."""
    examples = ([_example(engine, it) for it in dict.fromkeys(names)] for names in (like, unlike))
    return engine.search(query, options, Examples(*examples))


def _example(engine: Engine, name: str) -> Query:
    if re.fullmatch("[0-9]{1,18}", name):  # longer ones overflow SQLite's integers
        return engine.recall(int(name))
    try:
        with Path(name).open("rb") as stream:
            return engine.read(stream)
    except (MediaError, OSError) as error:
        raise BadOption(
            f"The example {readable(name)} is no image's id, and cannot be read: {error}"
        ) from error


def files_in(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the images and videos below the folders. Unreadable ones are kept, to be reported."""
    files = []
    for path in paths:
        if path.is_dir():
            listing = scan(path)
            files += [
                path / name for name in sorted([*(it.path for it in listing.entries), *listing.unreadable])
            ]
        else:
            files.append(path)
    return files


def answer_each(question: Question[Answer], files: Sequence[Path]) -> Iterator[Answer | str]:
    """Each file's answer, or why it has none, in the order of the files."""
    for outcome in _in_workers(question.root, question.answer, files, usable_cores()):
        if isinstance(outcome, Lost):
            yield "Decoding it took too long." if outcome.hung else "It crashed the decoder."
        else:
            yield outcome


def answer_each_own(
    engine: Engine, ask: Callable[[Engine, Record], Answer], image_ids: Sequence[int]
) -> Iterator[Answer | None]:
    """Each image's answer, in the order of the ids: None for one that is deleted meanwhile. `ask` must pickle."""
    workers, answer = min(usable_cores(), len(image_ids) // IMAGES_A_WORKER), partial(_about_own, ask)
    if workers < 2:
        yield from map(partial(answer, engine), image_ids)
        return
    for outcome in _in_workers(engine.collection.root, answer, image_ids, workers):
        if isinstance(outcome, Lost):
            raise Unavailable("A worker hung or died. Memory may be short.")
        yield outcome


def _about_own(ask: Callable[[Engine, Record], Answer], engine: Engine, image_id: int) -> Answer | None:
    try:
        return ask(engine, records.by_id(engine.collection.catalogue, image_id))
    except NotFound:
        return None


def _in_workers(
    root: Path, answer: Callable[[Engine, Item], Answer], items: Sequence[Item], workers: int
) -> Iterator[Answer | Lost]:
    """The runner. A refusal in a worker, such as a bad option, is raised here."""
    with closing(WorkerPool(partial(_on_worker, root, answer), workers, partial(_engine, root))) as pool:
        for outcome in pool.map(items, lambda _: TIMEOUT_S):
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome


def _on_worker(root: Path, answer: Callable[[Engine, Item], Answer], item: Item) -> Answer | Exception:
    live = _engine(root)
    try:
        return live.across_change_over(lambda: answer(live.engine, item))
    except (CollectionError, BadOption) as error:
        return error


@lru_cache(1)
def _engine(root: Path) -> LiveEngine:
    return LiveEngine(Engine(Collection(root), model_threads=1))
