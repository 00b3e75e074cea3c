"""Search: a result is right when its label is the query's. One without a label is a distractor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import PurePath
from statistics import fmean
from typing import Any, Self

from app.answers.engine import Engine
from app.evaluate.asking import CannotJudge, ask_all, judge_all
from app.evaluate.evaluation import SHOWN, Evaluation, Measure, Shown, by_part, percent
from app.evaluate.metrics import DEPTH, average_precision, precision_at
from app.evaluate.sentences import Sentence
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from app.schemas import Result
from indexer.catalogue import records
from indexer.names import readable
from indexer.progress import Progress, no_progress
from indexer.sync.sources import SourceFile

MEASURES = {
    "map": Measure("mAP"),
    "precision_at_10": Measure("P@10"),
    "recall_at_1": Measure("recall@1"),
    "right_verified": Measure("right results verified"),
    "wrong_verified": Measure("wrong results verified", "{:.3%}".format),
}
RECALL_DEPTHS = 1, 5, 10
SENTENCE_MEASURES = {"map": MEASURES["map"]} | {
    f"recall_at_{k}": Measure(f"recall@{k}") for k in RECALL_DEPTHS
}


@dataclass(frozen=True)
class Retrieval:
    """`hits` and `verified` have an entry for each result."""

    label: str
    relevant: int
    hits: list[bool]
    verified: list[bool]
    shown: list[Shown]

    @classmethod
    def of(cls, label: str, relevant: int, results: Sequence[Result]) -> Self:
        hits, verified = [it.label == label for it in results], [it.verified for it in results]
        return cls(label, relevant, hits, verified, shown_by_label(results, label))

    @property
    def average_precision(self) -> float:
        return average_precision(self.hits, self.relevant)

    @property
    def badness(self) -> float:
        return 1 - self.average_precision

    def verdict(self) -> str:
        first = (
            f"the first at {self.hits.index(True) + 1}" if any(self.hits) else f"none in the first {DEPTH}"
        )
        return (
            f"{self.label}: AP {percent(self.average_precision)}. Right answers: {self.relevant:,}, {first}."
        )

    def facts(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "relevant": self.relevant,
            "average_precision": self.average_precision,
            "ranks": [rank for rank, hit in enumerate(self.hits, 1) if hit],
        }


def evaluate_search(
    engine: Engine, files: Sequence[SourceFile], options: SearchOptions, progress: Progress = no_progress
) -> Evaluation:
    """A query that is itself in the database is no answer to itself."""
    images_with = dict(records.label_counts(engine.collection.catalogue))

    def judge(source: SourceFile, query: Query) -> Retrieval:
        if not source.label:
            raise CannotJudge("It has no label.")
        found = engine.search(query, replace(options, k=DEPTH + 1)).results
        name = PurePath(readable(source.file))
        itself = [it for it in found if PurePath(it.folder or "", it.path or "") == name]
        relevant = images_with.get(source.label, 0) - sum(it.label == source.label for it in itself)
        if not relevant:
            raise CannotJudge(f"No other image in the database has its label, {source.label}.")
        return Retrieval.of(source.label, relevant, [it for it in found if it not in itself][:DEPTH])

    answers = ask_all(engine, files, judge, progress)
    method = f"Mode {options.mode}, over the first {DEPTH} results. A result is right when it has the query's label."
    return Evaluation("search", method, answers, MEASURES, by_part(answers, figures))


def evaluate_sentences(
    engine: Engine, sentences: Sequence[Sentence], options: SearchOptions, progress: Progress = no_progress
) -> Evaluation:
    images_with = dict(records.label_counts(engine.collection.catalogue))

    def judge(sentence: Sentence) -> Retrieval:
        if not (sentence.text and sentence.label):
            raise CannotJudge("It needs both a text and a label.")
        if sentence.label not in images_with:
            raise CannotJudge(f"No image in the database has its label, {sentence.label}.")
        found = engine.search(Query([]), replace(options, k=DEPTH, text=sentence.text))
        return Retrieval.of(sentence.label, images_with[sentence.label], found.results)

    answers = judge_all(sentences, judge, progress)
    method = (
        f"By description, over the first {DEPTH} results. A result is right when it has the sentence's label."
    )
    return Evaluation("search", method, answers, SENTENCE_MEASURES, by_part(answers, figures))


def figures(retrievals: Sequence[Retrieval]) -> dict[str, Any]:
    verified: dict[bool, list[bool]] = {True: [], False: []}
    for it in retrievals:
        for hit, confirmed in zip(it.hits, it.verified, strict=True):
            verified[hit].append(confirmed)
    return {
        "map": fmean(it.average_precision for it in retrievals),
        "precision_at_10": fmean(precision_at(it.hits, 10) for it in retrievals),
        **{f"recall_at_{k}": fmean(any(it.hits[:k]) for it in retrievals) for k in RECALL_DEPTHS},
        "right_verified": fmean(verified[True]) if verified[True] else None,
        "wrong_verified": fmean(verified[False]) if verified[False] else None,
    }


def shown_by_label(results: Sequence[Result], label: str) -> list[Shown]:
    """The first result, and those from the first mistake on."""
    shown = [
        Shown(it, f"at {rank}: {it.label or 'no label'}", it.label == label)
        for rank, it in enumerate(results, 1)
    ]
    return [*shown[:1], *dropwhile(lambda it: it.right, shown[1:])][:SHOWN]
