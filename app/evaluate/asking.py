"""Putting a folder of queries to one engine, on every core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from app.answers.engine import Engine
from app.evaluate.sentences import Sentence
from app.retrieval.query import Query
from indexer.catalogue import originals, records
from indexer.errors import CollectionError
from indexer.hashing import content_hash
from indexer.media import MediaError
from indexer.names import readable
from indexer.progress import Progress
from indexer.sync.sources import SourceFile, labelled_files
from indexer.threads import usable_cores

Answer = TypeVar("Answer")
Asked = TypeVar("Asked", bound=SourceFile | Sentence)

IN_THE_DATABASE = "It is byte for byte in the database, as"


class CannotJudge(Exception):
    """No answer to this query could be called right or wrong."""


@dataclass(frozen=True)
class Answers(Generic[Answer]):
    """`judged` and the reasons for the `skipped` are by a query's position in `queries`."""

    queries: Sequence[SourceFile | Sentence]
    judged: dict[int, Answer]
    skipped: dict[int, str]

    def name_of(self, number: int) -> str:
        query = self.queries[number]
        return query.text if isinstance(query, Sentence) else readable(query.file)

    @property
    def in_database(self) -> int:
        """How many were left out because they would only have found themselves."""
        return sum(reason.startswith(IN_THE_DATABASE) for reason in self.skipped.values())

    def parts(self) -> dict[str, list[Answer]]:
        """Whoever tunes on the even-numbered queries has the odd ones left for a fair figure."""
        even, odd = ([it for number, it in self.judged.items() if number % 2 == rest] for rest in (0, 1))
        return {"all": list(self.judged.values()), "even": even, "odd": odd}


def query_files(folder: Path) -> list[SourceFile]:
    """In path order, which numbers them."""
    files = sorted(labelled_files(folder.resolve()), key=lambda source: source.file.as_posix())
    if not files:
        raise CollectionError(f"There is no image or video in {readable(folder)}.")
    return files


def ask_all(
    engine: Engine,
    files: Sequence[SourceFile],
    judge: Callable[[SourceFile, Query], Answer],
    progress: Progress,
) -> Answers[Answer]:
    def ask(source: SourceFile) -> Answer:
        try:
            with source.file.open("rb") as file:
                if twin := _twin(engine, source.file, content_hash(file)):
                    raise CannotJudge(f"{IN_THE_DATABASE} {readable(twin)}.")
                query = engine.read(file)
        except MediaError as error:
            raise CannotJudge(str(error)) from error
        except OSError as error:
            raise CannotJudge(f"It could not be read: {error.strerror or error}.") from error
        return judge(source, query)

    return judge_all(files, ask, progress)


def judge_all(
    queries: Sequence[Asked], judge: Callable[[Asked], Answer], progress: Progress
) -> Answers[Answer]:
    answers = Answers[Answer](queries, {}, {})

    def ask(query: Asked) -> Answer | str:
        try:
            return judge(query)
        except CannotJudge as error:
            return str(error)

    with ThreadPoolExecutor(usable_cores()) as pool:
        for number, outcome in enumerate(pool.map(ask, queries)):
            if isinstance(outcome, str):
                answers.skipped[number] = outcome
            else:
                answers.judged[number] = outcome
            progress("Asking", number + 1, len(queries))
    if not answers.judged:
        raise CollectionError(f"No query could be judged. {answers.name_of(0)}: {answers.skipped[0]}")
    return answers


def _twin(engine: Engine, file: Path, content: str) -> Path | None:
    """Another file with these bytes. Where a folder is searched with its own files, each is no twin of itself."""
    paths = (
        originals.path_of(engine.collection, it)
        for it in records.files_with(engine.collection.catalogue, content)
    )
    return next((path for path in paths if path != file), None)
