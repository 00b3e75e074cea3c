"""Putting a folder of queries to one engine, on every core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from app.answers.engine import Engine
from app.retrieval.query import Query
from indexer.errors import CollectionError
from indexer.hashing import content_hash
from indexer.media import MediaError
from indexer.names import readable
from indexer.progress import Progress
from indexer.store import edits, records
from indexer.sync.sources import SourceFile, labelled_files
from indexer.threads import usable_cores

Answer = TypeVar("Answer")

IN_THE_DATABASE = "It is byte for byte in the database, as"


class CannotJudge(Exception):
    """No answer to this query could be called right or wrong."""


@dataclass(frozen=True)
class Answers(Generic[Answer]):
    """`judged` and the reasons for the `skipped` are by a query's position in `files`."""

    files: Sequence[SourceFile]
    judged: dict[int, Answer]
    skipped: dict[int, str]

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
    answers = Answers[Answer](files, {}, {})

    def ask(source: SourceFile) -> Answer | str:
        try:
            with source.file.open("rb") as file:
                if twin := _twin(engine, source.file, content_hash(file)):
                    return f"{IN_THE_DATABASE} {readable(twin)}."
                query = engine.read(file)
        except MediaError as error:
            return str(error)
        except OSError as error:
            return f"It could not be read: {error.strerror or error}."
        try:
            return judge(source, query)
        except CannotJudge as error:
            return str(error)

    with ThreadPoolExecutor(usable_cores()) as pool:
        for number, outcome in enumerate(pool.map(ask, files)):
            if isinstance(outcome, str):
                answers.skipped[number] = outcome
            else:
                answers.judged[number] = outcome
            progress("Asking", number + 1, len(files))
    if not answers.judged:
        raise CollectionError(f"No query could be judged. {readable(files[0].file)}: {answers.skipped[0]}")
    return answers


def _twin(engine: Engine, file: Path, content: str) -> Path | None:
    """Another file with these bytes. Where a folder is searched with its own files, each is no twin of itself."""
    paths = (
        edits.original(engine.collection, it)
        for it in records.files_with(engine.collection.catalogue, content)
    )
    return next((path for path in paths if path != file), None)
