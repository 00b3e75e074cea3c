"""What an evaluation found, in the one form that the terminal, JSON and the HTML report are all made from."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from app.evaluate.asking import Answers
from app.evaluate.metrics import Bin
from app.evaluate.sentences import Sentence
from app.experiments.figure import Panel
from app.schemas import Result

# The results kept of each query, to be shown beside it.
SHOWN = 5


@dataclass(frozen=True)
class Shown:
    """`right` is None where a result is neither right nor wrong."""

    result: Result
    caption: str
    right: bool | None


class Judged(Protocol):
    """One query's answer, held against the truth."""

    @property
    def badness(self) -> float:
        """Zero where there is nothing to learn from it."""

    @property
    def shown(self) -> list[Shown]: ...

    def verdict(self) -> str: ...

    def facts(self) -> dict[str, Any]: ...


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.2f}%"


@dataclass(frozen=True)
class Measure:
    heading: str
    show: Callable[[float], str] = percent


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Evaluation:
    """`figures` has, for each part of the queries, all the `measures` and perhaps more that only JSON shows."""

    task: str
    method: str
    answers: Answers[Any]
    measures: dict[str, Measure]
    figures: dict[str, dict[str, Any]]
    details: Sequence[Table] = ()
    panels: list[Panel] = field(default_factory=list)
    settings: Sequence[str] = ()
    """The options of `index` that the collection was measured with."""

    def described(self) -> str:
        return f"{self.method} Measured with {' '.join(self.settings)}."

    def tables(self) -> list[Table]:
        """The main figures come last, where a long table cannot push them off the screen."""
        parts = self.figures.values()
        rows = [["queries", *(f"{part['queries']:,}" for part in parts)]] + [
            [measure.heading, *("–" if part.get(key) is None else measure.show(part[key]) for part in parts)]
            for key, measure in self.measures.items()
        ]
        return [*self.details, Table("Figures", ["", *self.figures], rows)]

    def caveat(self) -> str | None:
        count, total = self.answers.in_database, len(self.answers.queries)
        return (
            f"Left out, as byte for byte in the database: {count:,} of {total:,} queries." if count else None
        )

    def worst(self, parity: int, count: int) -> list[tuple[int, Judged]]:
        """Among the even-numbered queries (0) or the odd (1)."""
        faulty = [(n, it) for n, it in self.answers.judged.items() if n % 2 == parity and it.badness]
        return sorted(faulty, key=lambda pair: -pair[1].badness)[:count]

    def name_of(self, number: int) -> str:
        return self.answers.name_of(number)

    def to_json(self) -> str:
        judged, skipped = self.answers.judged.items(), self.answers.skipped.items()
        key = "text" if isinstance(self.answers.queries[0], Sentence) else "file"
        body = {
            "task": self.task,
            "method": self.method,
            "settings": list(self.settings),
            "figures": self.figures,
            "in_database": self.answers.in_database,
            "queries": [{"number": n, key: self.name_of(n), **it.facts()} for n, it in judged],
            "skipped": [{"number": n, key: self.name_of(n), "reason": why} for n, why in skipped],
        }
        return json.dumps(body, ensure_ascii=False)


def by_part(
    answers: Answers[Any], figures: Callable[[list[Any]], dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """A part with no queries has only their count."""
    return {
        name: {"queries": len(part)} | (figures(part) if part else {})
        for name, part in answers.parts().items()
    }


def calibration_panel(bins: list[Bin], outcome: str) -> Panel:
    claimed = [0, *(each.confidence for each in bins), 1]  # only the diagonal reaches the ends
    total = sum(each.count for each in bins)
    curves = {
        outcome: [math.nan, *(each.accuracy for each in bins), math.nan],
        "perfectly calibrated": claimed,
        "share of the queries": [math.nan, *(each.count / total for each in bins), math.nan],
    }
    return Panel("Calibration, all queries", "confidence", "share", claimed, curves)
