"""An experiment's outcome, and its three forms: a table, JSON and a figure."""

import io
import json
import math
import statistics
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self, SupportsFloat, TypeVar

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
class Panel:
    """One plot: named curves over the same x. Numbers on x are joined by lines, and names are not."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[float] | Sequence[str]
    curves: dict[str, list[float]]
    log_x: bool = False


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
        (folder / f"{self.name}.svg").write_text(draw(self.panels, self.name), encoding="utf-8")


def draw(panels: Sequence[Panel], name: str) -> str:
    """As one SVG picture."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    svg = io.StringIO()
    with rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": name}):
        across = min(len(panels), 2)
        down = math.ceil(len(panels) / across)
        figure = Figure((5.5 * across, 3.8 * down), layout="constrained")
        for place, panel in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, place)
            axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
            named = isinstance(panel.x[0], str)
            style = "o" if named else ".-" if len(panel.x) < 20 else "-"
            for label, values in panel.curves.items():
                axes.plot(panel.x, values, style, label=label, markersize=4)
            if named:
                axes.tick_params("x", rotation=90)
            if panel.log_x:
                axes.set_xscale("log")
                axes.set_xticks(panel.x, map(str, panel.x))
                axes.minorticks_off()
            axes.grid(alpha=0.3)
            axes.legend(fontsize="small")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def progress(steps: Sequence[Step], description: str) -> Iterable[Step]:
    from rich.console import Console
    from rich.progress import track

    return track(
        steps, description, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
