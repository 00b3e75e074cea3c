"""Asking about pictures: `search`, `classify` and `geocode`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli import importing
from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.proposals import propose_labels, propose_places
from indexer.filters.filters import EVERYTHING, Filters

Paths = Annotated[
    list[Path] | None, typer.Argument(metavar="PATH...", help="Photos, videos, or folders of them.")
]
RegionOption = Annotated[
    str | None, typer.Option(metavar="X,Y,W,H", help="The part to look at, in pixels of the upright picture.")
]
CsvOption = Annotated[
    Path | None, typer.Option("--csv", metavar="FILE", dir_okay=False, help="Write a row for each answer.")
]
AcceptOption = Annotated[
    float | None,
    typer.Option(
        min=0, max=1, metavar="CONFIDENCE", help="Keep the proposals that are this sure, as corrections."
    ),
]


@with_filters
def search(
    paths: Paths = None,
    text: Annotated[
        str,
        typer.Option(
            metavar="SENTENCE",
            show_default=False,
            help="What to find. With a picture, it steers that: 'in red'.",
        ),
    ] = "",
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="ID_OR_FILE", help="An example of what to find. Repeat it for each."),
    ] = None,
    unlike: Annotated[
        list[str] | None, typer.Option(metavar="ID_OR_FILE", help="An example of what not to find.")
    ] = None,
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="How many results.")] = 20,
    offset: Annotated[int, typer.Option(min=0, help="How many to skip first.")] = 0,
    mode: Annotated[
        Literal["auto", "instance", "similar", "category"],
        typer.Option(help="This very thing (instance), look-alikes (similar), both (auto), or its class."),
    ] = "auto",
    region: RegionOption = None,
    min_score: Annotated[float, typer.Option(min=0, max=1, help="Leave out what scores less.")] = 0,
    group_by: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="`label` or a metadata key: only the best of each value."),
    ] = None,
    fold_copies: Annotated[
        bool, typer.Option("--fold-copies", help="Show identical files as one result.")
    ] = False,
    filters: Filters = EVERYTHING,
    csv: CsvOption = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the images that show the same thing as each picture, look like it, or fit a --text."""
    if not paths and (region or not (text.strip() or like)):
        raise typer.BadParameter(
            "--region needs a picture."
            if region
            else "Name a PATH, or give --text a sentence or --like an example."
        )
    with importing():
        from app.answers.bulk import search_with_examples
        from app.cli import answers, bulk
        from app.retrieval.search import SearchOptions

    options = SearchOptions(
        k, offset, mode, min_score, group_by or None, filters, fold_copies, text.strip() or None
    )
    ask = partial(search_with_examples, options=options, like=like or (), unlike=unlike or ())
    question = bulk.question(open_collection(collection), ask, region)
    bulk.ask(question, paths or text or " ".join(like or ()), answers.SEARCH, csv, as_json)


def classify(
    paths: Paths = None,
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="How many labels.")] = 5,
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A class to choose among, with no training. Repeat it for each."),
    ] = None,
    region: RegionOption = None,
    unlabelled: Annotated[
        bool,
        typer.Option("--unlabelled", help="Propose labels for the collection's own images that have none."),
    ] = False,
    accept: AcceptOption = None,
    csv: CsvOption = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which of the collection's labels, or of the candidates, fit each picture."""
    if _fills_gaps("--unlabelled", unlabelled, paths, accept, region or candidate):
        propose_labels(collection, csv, accept, as_json)
        return
    with importing():
        from app.answers.engine import Engine
        from app.cli import answers, bulk

    ask = partial(Engine.classify, k=k, candidates=candidate or ())
    bulk.ask(
        bulk.question(open_collection(collection), ask, region), paths or [], answers.CLASSES, csv, as_json
    )


def geocode(
    paths: Paths = None,
    region: RegionOption = None,
    unlocated: Annotated[
        bool,
        typer.Option("--unlocated", help="Propose places for the collection's own images that have none."),
    ] = False,
    accept: AcceptOption = None,
    csv: CsvOption = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate where each picture was taken, from the collection's geotagged images or by the text model."""
    if _fills_gaps("--unlocated", unlocated, paths, accept, region):
        propose_places(collection, csv, accept, as_json)
        return
    with importing():
        from app.answers.engine import Engine
        from app.cli import answers, bulk

    question = bulk.question(open_collection(collection), Engine.geocode, region)
    bulk.ask(question, paths or [], answers.PLACE, csv, as_json)


def _fills_gaps(
    flag: str, is_set: bool, paths: list[Path] | None, accept: float | None, for_paths: object
) -> bool:
    if is_set == bool(paths):
        raise typer.BadParameter(f"Either name a PATH, or say {flag}.")
    if is_set and for_paths:
        raise typer.BadParameter(f"{flag} takes no --region and no --candidate.")
    if accept is not None and not is_set:
        raise typer.BadParameter(f"--accept goes with {flag}.")
    return is_set
