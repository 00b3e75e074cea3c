"""An evaluation as one HTML file that holds its own pictures and plots."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from app.evaluate.evaluation import Evaluation
from app.evaluate.sentences import Sentence
from app.experiments.report import draw
from app.schemas import Result
from indexer.encoding.encoder import THUMBNAIL_SIDE
from indexer.errors import NotFound
from indexer.media import MediaError, read_media, to_jpeg
from indexer.store import contents, records
from indexer.store.catalogue import Catalogue

# Of the even-numbered queries, and as many of the odd. Each adds about 100 KB.
WORST = 12


def render(evaluation: Evaluation, catalogue: Catalogue) -> str:
    """A picture that has gone since the queries were asked is left blank."""

    def query_picture(number: int) -> str:
        query = evaluation.answers.queries[number]
        if isinstance(query, Sentence):
            return ""
        try:
            with query.file.open("rb") as file:
                pixels = read_media(file, THUMBNAIL_SIDE, most_frames=1).pictures[0].pixels
        except (MediaError, OSError):
            return ""
        return _embedded("jpeg", to_jpeg(pixels, THUMBNAIL_SIDE))

    def result_picture(result: Result) -> str:
        try:
            frame_id = records.by_id(catalogue, result.id, result.frame).frame_id
        except NotFound:
            return ""
        return _embedded("jpeg", contents.thumbnail(catalogue, frame_id) or b"")

    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(template).render(
        evaluation=evaluation,
        plot=evaluation.panels and _embedded("svg+xml", draw(evaluation.panels, evaluation.task).encode()),
        even=evaluation.worst(0, WORST),
        odd=evaluation.worst(1, WORST),
        query_picture=query_picture,
        result_picture=result_picture,
    )


def _embedded(subtype: str, image: bytes) -> str:
    return f"data:image/{subtype};base64,{b64encode(image).decode()}"
