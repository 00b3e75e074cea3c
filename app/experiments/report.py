"""An experiment's outcome, and its three forms: a table, JSON and a figure."""

import json
import statistics
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self, SupportsFloat, TypeVar

from app.experiments.figure import Panel, draw

Step = TypeVar("Step")


@dataclass(frozen=True)
class Score:
    """A percentage over repeats."""

    mean: float
    deviation: float
    runs: list[float]

    @classmethod
    def of(cls, shares: Iterable[SupportsFloat]) -> Self:
        runs = [100 * float(share) for share in shares]
        return cls(statistics.fmean(runs), statistics.stdev(runs) if len(runs) > 1 else 0, runs)

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + (f" ± {self.deviation:.2f}" if len(self.runs) > 1 else "")


Row = dict[str, str | int | Score]
"""A table's row, by column heading."""


@dataclass(frozen=True)
class Report:
    name: str
    method: str
    rows: list[Row]
    panels: list[Panel]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def print_table(self) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table
        from rich.text import Text

        columns = (Column(name, no_wrap=isinstance(cell, Score)) for name, cell in self.rows[0].items())
        table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
        for row in self.rows:
            table.add_row(*(Text(str(cell)) for cell in row.values()))
        Console().print(table, Text(self.method))

    def save(self, folder: Path) -> None:
        """Write NAME.json and NAME.svg."""
        (folder / f"{self.name}.json").write_text(self.to_json(), encoding="utf-8")
        (folder / f"{self.name}.svg").write_text(draw(self.panels), encoding="utf-8")


def progress(steps: Sequence[Step], description: str) -> Iterable[Step]:
    from rich.console import Console
    from rich.progress import track

    return track(
        steps, description, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
