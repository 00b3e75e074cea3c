"""An experiment's plots, as one SVG picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH, HEIGHT = 560, 420
# A longer curve is drawn as a bare line.
MOST_DOTS = 20
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31", "#999999")


@dataclass(frozen=True)
class Panel:
    """One plot: named curves over the same x. Numbers on x are joined by lines, and names are not. NaN is no point."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[float] | Sequence[str]
    curves: dict[str, list[float]]
    log_x: bool = False


def draw(panels: Sequence[Panel]) -> str:
    """Two abreast."""
    across = min(len(panels), 2)
    width, height = WIDTH * across, HEIGHT * math.ceil(len(panels) / across)
    plots = "".join(
        f'<g transform="translate({WIDTH * (place % across)} {HEIGHT * (place // across)})">{_plot(panel)}</g>'
        for place, panel in enumerate(panels)
    )
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">{plots}</svg>'


def _plot(panel: Panel) -> str:
    import numpy as np
    import pygal
    from lxml import etree
    from pygal.style import Style

    is_named = isinstance(panel.x[0], str)
    chart = pygal.XY(
        title=panel.title,
        x_title=panel.x_label,
        y_title=panel.y_label,
        width=WIDTH,
        height=HEIGHT,
        explicit_size=True,
        style=Style(
            background="white",
            plot_background="white",
            colors=COLOURS,
            font_family="sans-serif",
            guide_stroke_color="#ddd",
            major_guide_stroke_color="#bbb",
            opacity=1,
        ),
        stroke=not is_named,
        show_dots=is_named or len(panel.x) < MOST_DOTS,
        x_label_rotation=90 * is_named,
        legend_at_bottom=True,
        legend_at_bottom_columns=2,
        truncate_label=24,
        truncate_legend=-1,
        margin_bottom=20 + 5 * len(panel.curves),  # it leaves too little room for a long legend
        no_prefix=True,  # which would be random
    )
    places = np.arange(len(panel.x)) if is_named else np.array(panel.x, float)
    if panel.log_x and not is_named:
        places = np.log(places)
    if is_named or panel.log_x:
        chart.x_labels = [
            {"value": place, "label": _legible(x)} for place, x in zip(places.tolist(), panel.x, strict=True)
        ]
    for label, values in panel.curves.items():
        chart.add(label, [(x, y) for x, y in zip(places.tolist(), values, strict=True) if not math.isnan(y)])
    svg = etree.fromstring(chart.render())
    etree.strip_elements(svg, "{*}script", etree.Comment)  # which fetch from its site, and hold the date
    return str(etree.tostring(svg, encoding="unicode"))


def _legible(label: object) -> str:
    """A folder's name may hold what XML cannot."""
    return "".join(character if character.isprintable() else " " for character in str(label))
