"""An evaluation as one HTML file that holds its own pictures and plots."""

from functools import partial
from pathlib import Path

from app.answers.reports import data_url, file_picture, image_picture, render_page
from app.evaluate.evaluation import Evaluation
from app.evaluate.sentences import Sentence
from app.experiments.figure import draw
from indexer.catalogue.catalogue import Catalogue

# Of the even-numbered queries, and as many of the odd. Each adds about 100 KB.
WORST = 12


def render(evaluation: Evaluation, catalogue: Catalogue) -> str:
    def query_picture(number: int) -> str:
        query = evaluation.answers.queries[number]
        return "" if isinstance(query, Sentence) else file_picture(query.file)

    return render_page(
        Path(__file__).with_name("page.html"),
        evaluation=evaluation,
        plot=evaluation.panels and data_url("svg+xml", draw(evaluation.panels).encode()),
        even=evaluation.worst(0, WORST),
        odd=evaluation.worst(1, WORST),
        query_picture=query_picture,
        result_picture=partial(image_picture, catalogue),
    )
