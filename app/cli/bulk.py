"""Asking from the command line. Many files' answers are written as they come: as CSV, JSON Lines or tables."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from app.answers.bulk import Question, answer_each, files_in
from app.answers.engine import Engine
from app.cli.progress import showing_progress
from app.cli.terminal import counted, note, say, say_json
from app.parsing import parse_region
from app.retrieval.query import Query
from indexer.catalogue.collection import Collection
from indexer.errors import CollectionError
from indexer.media import MediaError
from indexer.names import readable
from indexer.spreadsheet import writing_rows

Answer = TypeVar("Answer", bound=BaseModel)


@dataclass(frozen=True)
class Presentation(Generic[Answer]):
    """An answer is shown as a table, or as a row of CSV for each of its `parts`, which have these `columns`."""

    show: Callable[[Answer], None]
    columns: Sequence[str]
    parts: Callable[[Answer], Iterable[BaseModel]]


def question(
    collection: Collection, ask: Callable[[Engine, Query], Answer], region: str | None
) -> Question[Answer]:
    return Question(collection.root, ask, parse_region(region))


def ask(
    question: Question[Answer],
    about: Sequence[Path] | str,
    how: Presentation[Answer],
    csv: Path | None,
    as_json: bool,
) -> None:
    """About files and folders, or about the sentence that the question holds."""
    if csv:
        _check_target(csv)
    if isinstance(about, str):
        names, answers = [about], [question.ask(Engine(Collection(question.root)), Query([]))]
    elif len(about) == 1 and not about[0].is_dir() and not csv:
        names, answers = [readable(about[0])], [_answer_alone(question, about[0])]
    else:
        files = files_in(about)
        if not files:
            raise CollectionError(f"There is no image or video in {', '.join(map(readable, about))}.")
        _write_each([readable(it) for it in files], answer_each(question, files), how, csv, as_json)
        return
    if csv:
        _write_each(names, answers, how, csv, as_json)
    elif as_json:
        say_json(answers[0].model_dump_json())
    else:
        how.show(answers[0])


def _answer_alone(question: Question[Answer], file: Path) -> Answer:
    """In this process. The file may be a pipe."""
    with file.open("rb") as stream:
        engine = Engine(Collection(question.root))
        try:
            query = engine.read(stream if stream.seekable() else io.BytesIO(stream.read()), question.region)
        except MediaError as error:
            raise MediaError(f"{file}: {error}") from error
    return question.ask(engine, query)


def _check_target(csv: Path) -> None:
    if not csv.parent.is_dir():
        raise CollectionError(f"{readable(csv.parent)} is not a folder.")
    if csv.is_file() and csv.stat().st_size:
        with csv.open("rb") as file:
            if b'"query",' not in file.read(16):
                raise CollectionError(
                    f"{readable(csv)} exists already, and holds no earlier answers. Name another."
                )


def _write_each(
    names: Sequence[str],
    answers: Iterable[Answer | str],
    how: Presentation[Answer],
    csv: Path | None,
    as_json: bool,
) -> None:
    failed = 0
    with ExitStack() as stack:
        progress = stack.enter_context(showing_progress())
        write_row = None
        for done, (name, answer) in enumerate(zip(names, answers, strict=True), start=1):
            if (
                csv and not write_row
            ):  # only now, so that a question that cannot be asked costs no earlier answers
                write_row = stack.enter_context(writing_rows(csv))
                write_row(["query", *how.columns, "error"])
            if write_row:
                for row in _rows(answer, how):
                    write_row([name, *row])
            if as_json:
                body = {"error": answer} if isinstance(answer, str) else answer.model_dump(mode="json")
                say_json(json.dumps({"query": name} | body, ensure_ascii=False))
            elif not csv:
                say(name)
                if isinstance(answer, str):
                    say(answer)
                else:
                    how.show(answer)
                say()
            if csv or as_json:
                progress("Asking", done, len(names))
            failed += isinstance(answer, str)
    if failed:
        note(f"Of {counted(len(names), 'file')}, {failed:,} could not be read.")


def _rows(answer: Answer | str, how: Presentation[Answer]) -> Iterator[list[object]]:
    """A file that has no part still has a row. The answer's own fields stand in each."""
    if isinstance(answer, str):
        yield [*[None] * len(how.columns), answer]
        return
    shared = answer.model_dump(mode="json", include=set(how.columns))
    for fields in [it.model_dump(mode="json") for it in how.parts(answer)] or [{}]:
        yield [*(_cell((shared | fields).get(column)) for column in how.columns), None]


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list | bool) else value
