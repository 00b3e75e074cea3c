"""The `objects` command: the things in a photo that the collection knows."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import importing
from app.cli.ask import CsvOption, Paths, RegionOption
from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.terminal import file_of, note, say_table
from indexer.filters.filters import EVERYTHING, Filters

if TYPE_CHECKING:
    from app.schemas import Objects, Result


@with_filters
def objects(
    paths: Paths = None,
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="How many results for each thing.")] = 1,
    region: RegionOption = None,
    min_score: Annotated[float, typer.Option(min=0, max=1, help="Leave out what scores less.")] = 0,
    filters: Filters = EVERYTHING,
    csv: CsvOption = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """List each thing in a photo that the collection knows, with its box and its results."""
    if not paths:
        raise typer.BadParameter("Name a PATH.")
    with importing():
        from app.answers.engine import Engine
        from app.cli import bulk
        from app.retrieval.search import SearchOptions
        from app.schemas import Result

    ask = partial(Engine.objects, options=SearchOptions(k, min_score=min_score, filters=filters))
    how = bulk.Presentation(_say_objects, list(Result.model_fields), _results_with_boxes)
    bulk.ask(bulk.question(open_collection(collection), ask, region), paths, how, csv, as_json)


def _results_with_boxes(found: "Objects") -> list["Result"]:
    """In a row of CSV, `query_region` is the thing's box, so that its rows belong together."""
    return [
        result.model_copy(update={"query_region": thing.region})
        for thing in found.objects
        for result in thing.results
    ]


def _say_objects(found: "Objects") -> None:
    if not found.objects:
        note("The collection knows nothing in this picture.")
        return
    say_table(
        ("Region", "Score", "Verified", "Id", "Label", "File"),
        (
            (it.query_region, f"{it.score:.3f}", "yes" if it.verified else None, it.id, it.label, file_of(it))
            for it in _results_with_boxes(found)
        ),
    )
