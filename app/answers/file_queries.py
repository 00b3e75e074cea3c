"""Putting many files to a collection, in a process for each core."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Generic, TypeVar

from app.answers.engine import Engine
from app.answers.live_engine import LiveEngine
from app.parsing import BadOption
from app.retrieval.query import Query
from indexer.catalogue.collection import Collection
from indexer.encoding.workers import Lost, Pool
from indexer.errors import CollectionError
from indexer.media import MediaError, Region
from indexer.scanning.scan import scan
from indexer.threads import usable_cores

Answer = TypeVar("Answer")

# A file may be a long video.
TIMEOUT_S = 300


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """`ask` is a method of Engine, with its options. It must pickle."""

    root: Path
    ask: Callable[[Engine, Query], Answer]
    region: Region | None = None

    def __call__(self, file: Path) -> Answer | str | Exception:
        """This runs on a worker. A file's own fault comes back as its reason, and any other as itself."""
        live = _engine(self.root)
        try:
            return live.across_change_over(lambda: self._answer(live.engine, file))
        except MediaError as error:
            return str(error)
        except OSError as error:
            return f"It could not be read: {error.strerror or error}."
        except MemoryError:
            return "There was not enough memory to decode it."
        except (CollectionError, BadOption) as error:
            return error

    def _answer(self, engine: Engine, file: Path) -> Answer:
        with file.open("rb") as stream:
            query = engine.read(stream, self.region)
        return self.ask(engine, query)


def files_in(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the images and videos below it. What cannot be read there is kept, to be reported."""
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
    """In the order of the files: each one's answer, or why it has none."""
    with closing(Pool(question, usable_cores(), partial(_engine, question.root))) as pool:
        for outcome in pool.map(files, lambda _: TIMEOUT_S):
            if isinstance(outcome, Exception):
                raise outcome
            if isinstance(outcome, Lost):
                yield "Decoding it took too long." if outcome.hung else "It crashed the decoder."
            else:
                yield outcome


@lru_cache(1)
def _engine(root: Path) -> LiveEngine:
    return LiveEngine(Engine(Collection(root), model_threads=1))
