"""Asking about a picture: `search`, `classify` and `geocode`."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.terminal import note, say, say_json, say_table
from indexer.store.filters import EVERYTHING, Filters

if TYPE_CHECKING:
    from app.answers.engine import Engine
    from app.retrieval.query import Query
    from app.schemas import Result

# A class that is less likely than this is only a guess.
FITS_FROM = 0.3

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A photo or a video.")]
RegionOption = Annotated[
    str | None, typer.Option(metavar="X,Y,W,H", help="The part to look at, in pixels of the upright picture.")
]
_WHOSE = {
    "collection": "the collection's labels",
    "candidates": "the candidates",
    "everyday": "the everyday names",
}


@with_filters
def search(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A photo or a video.")] = None,
    text: Annotated[
        str,
        typer.Option(
            metavar="SENTENCE", show_default=False, help="What to find. With FILE, it steers that: 'in red'."
        ),
    ] = "",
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
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the images that show the same thing as FILE, look like it, or fit a --text."""
    if not file and (region or not text.strip()):
        raise typer.BadParameter(
            "--region needs a FILE." if region else "Name a FILE, or give --text a sentence."
        )
    from app.answers.search import SearchOptions

    engine, query = _read(collection, file, region)
    options = SearchOptions(
        k, offset, mode, min_score, group_by or None, filters, fold_copies, text.strip() or None
    )
    found = engine.search(query, options)
    if (part := found.coverage) and part.done < part.total:
        note(
            f"Only {part.done:,} of {part.total:,} pictures were searched. `lookalike index` prepares the rest."
        )
    if as_json:
        say_json(found.model_dump_json())
    elif found.results:
        _say_results(found.results)
    else:
        note("Nothing was found.")


def classify(
    file: FileArgument,
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="How many labels.")] = 5,
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A class to choose among, with no training. Repeat it for each."),
    ] = None,
    region: RegionOption = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which of the collection's labels, or of the candidates, fit FILE."""
    engine, query = _read(collection, file, region)
    found = engine.classify(query, k, candidate or ())
    if as_json:
        say_json(found.model_dump_json())
        return
    if not found.predictions or found.predictions[0].probability < FITS_FROM:
        say(f"None of {_WHOSE[found.source]} fits. The nearest guesses:")
    say_table(("Probability", "Label"), ((f"{it.probability:.1%}", it.label) for it in found.predictions))


def geocode(
    file: FileArgument,
    region: RegionOption = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate where FILE was taken, from the collection's geotagged images or by the text model."""
    engine, query = _read(collection, file, region)
    found = engine.geocode(query)
    if as_json:
        say_json(found.model_dump_json())
        return
    if found.estimate:
        say_table(
            ("Location", "Within", "Confidence", "Place"),
            (
                (f"{it.lat:.5f},{it.lon:.5f}", f"{it.radius_km:g} km", f"{it.confidence:.0%}", it.place)
                for it in (found.estimate, *found.alternatives)
            ),
        )
        if found.estimate.source == "world":
            say("The collection does not know the spot: this is the text model's guess.")
    else:
        say(f"No estimate. {found.reason}")
    if tag := found.embedded_location:
        say(f"Its own GPS tag says {tag.lat:.5f},{tag.lon:.5f}.")
    if found.evidence:
        say()
        _say_results(found.evidence)


def _read(collection: Path | None, file: Path | None, region: str | None) -> tuple["Engine", "Query"]:
    from app.answers.engine import Engine
    from app.parsing import parse_region
    from app.retrieval.query import Query
    from indexer.media import MediaError

    part, opened = parse_region(region), open_collection(collection)
    if file is None:
        return Engine(opened), Query([])
    with file.open("rb") as stream:
        engine = Engine(opened)
        try:
            return engine, engine.read(stream if stream.seekable() else io.BytesIO(stream.read()), part)
        except MediaError as error:
            raise MediaError(f"{file}: {error}") from error


def _say_results(results: Iterable["Result"]) -> None:
    say_table(
        ("Score", "Verified", "Id", "Label", "At", "File"),
        (
            (
                f"{it.score:.3f}",
                "yes" if it.verified else None,
                it.id,
                it.label,
                _moment(it),
                Path(it.folder or "", it.path or ""),
            )
            for it in results
        ),
    )


def _moment(result: "Result") -> str | None:
    if result.time_s is not None:
        return f"{result.time_s:.1f} s"
    return f"page {result.frame + 1}" if result.frame else None
