"""Classification: the likeliest label against the query's own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from app.answers.engine import Engine
from app.evaluate import metrics
from app.evaluate.asking import CannotJudge, ask_all
from app.evaluate.evaluation import (
    SHOWN,
    Evaluation,
    Measure,
    Shown,
    Table,
    by_part,
    calibration_panel,
    percent,
)
from app.evaluate.search import shown_by_label
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from indexer.progress import Progress, no_progress
from indexer.sync.sources import SourceFile

# With more labels than this a matrix cannot be read, and the confusions are listed instead.
WIDEST_MATRIX = 40

MEASURES = {
    "mean_class_accuracy": Measure("mean per-class accuracy"),
    "accuracy": Measure("accuracy"),
    "calibration_error": Measure("expected calibration error", "{:.3f}".format),
}


@dataclass(frozen=True)
class Guess:
    """`predicted` is empty where there was no prediction. Only a wrong guess shows its nearest images."""

    label: str
    predicted: str
    probability: float
    shown: list[Shown]

    @property
    def right(self) -> bool:
        return self.predicted == self.label

    @property
    def badness(self) -> float:
        return 0 if self.right else 1 + self.probability

    def verdict(self) -> str:
        return f"{self.label}, taken for {self.predicted or 'nothing'} at {percent(self.probability)}."

    def facts(self) -> dict[str, Any]:
        return {"label": self.label, "predicted": self.predicted or None, "probability": self.probability}


def evaluate_classify(
    engine: Engine, files: Sequence[SourceFile], progress: Progress = no_progress
) -> Evaluation:
    def judge(source: SourceFile, query: Query) -> Guess:
        if not source.label:
            raise CannotJudge("It has no label.")
        best = engine.classify(query, 1).predictions
        predicted, probability = (best[0].label, best[0].probability) if best else ("", 0)
        nearest = [] if predicted == source.label else engine.search(query, SearchOptions(k=SHOWN)).results
        return Guess(source.label, predicted, probability, shown_by_label(nearest, source.label))

    answers = ask_all(engine, files, judge, progress)
    parts, guesses = by_part(answers, figures), answers.judged.values()
    bins = metrics.calibration_bins([it.probability for it in guesses], [it.right for it in guesses])
    return Evaluation(
        "classify",
        f"The likeliest label against the query's own. Calibration is over {metrics.CALIBRATION_BINS} equal bins.",
        answers,
        MEASURES,
        parts,
        [_confusion_table(parts["all"]["confusion"]), _class_table(parts)],
        [calibration_panel(bins, "right")],
    )


def figures(guesses: Sequence[Guess]) -> dict[str, Any]:
    truths, predictions = [it.label for it in guesses], [it.predicted for it in guesses]
    right = [it.right for it in guesses]
    return {
        "mean_class_accuracy": metrics.mean_class_accuracy(truths, predictions),
        "accuracy": fmean(right),
        "calibration_error": metrics.calibration_error([it.probability for it in guesses], right),
        "class_accuracy": metrics.class_accuracies(truths, predictions),
        "confusion": metrics.confusion(truths, predictions),
    }


def _class_table(parts: dict[str, dict[str, Any]]) -> Table:
    accuracies = [part.get("class_accuracy", {}) for part in parts.values()]
    rows = [
        [label, f"{row.total():,}", *(percent(each.get(label)) for each in accuracies)]
        for label, row in parts["all"]["confusion"].items()
    ]
    return Table("Accuracy by class", ["class", "queries", *parts], rows)


def _confusion_table(confusion: dict[str, Counter[str]]) -> Table:
    labels = sorted(set(confusion).union(*confusion.values()))
    if len(labels) > WIDEST_MATRIX:
        mistakes = Counter({(a, b): n for a, row in confusion.items() for b, n in row.items() if a != b})
        rows = [[*pair, f"{count:,}"] for pair, count in mistakes.most_common(WIDEST_MATRIX)]
        return Table("The commonest confusions", ["class", "taken for", "queries"], rows)
    rows = [
        [
            f"{number} {label or 'nothing'}",
            *(str(confusion.get(label, Counter())[it] or "·") for it in labels),
        ]
        for number, label in enumerate(labels, 1)
    ]
    headings = ["class", *map(str, range(1, len(labels) + 1))]
    return Table("Confusion matrix: a row's queries, by the class that they were taken for", headings, rows)
