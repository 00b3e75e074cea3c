"""`lookalike index`: make a collection, or bring it up to date."""

import gc
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app import homes
from app.cli.options import CollectionOption, JsonOption, ModelFolderOption, TextOption
from app.cli.progress import showing_progress
from app.cli.terminal import say, say_json
from indexer.encoding.presets import Features
from indexer.errors import CollectionError
from indexer.store.collection import ModelChoice

if TYPE_CHECKING:
    from app.cli.summary import Summary
    from app.upkeep.indexing import IndexRequest

# A listing is a few small objects for each file, and none is garbage: the default rescans them all the time.
OBJECTS_BETWEEN_COLLECTIONS = 200_000

# `serve FOLDER` takes these too.
ManifestOption = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        help="A CSV or XLSX file of labels, places, keys and metadata, or `none`. "
        "Default: the folder's manifest.csv or manifest.xlsx.",
    ),
]
LabelsOption = Annotated[
    Literal["folder", "none"] | None,
    typer.Option(help="Whether an image's label is the name of the folder it is in. Default: it is."),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Leave out what matches. Repeat it for more; '' clears the list."),
]
AllowRemovalOption = Annotated[
    bool, typer.Option("--allow-removal", help="Confirm that a folder has lost many images, or all.")
]
FeaturesOption = Annotated[
    Features | None,
    typer.Option(help="For a new collection. Default: hybrid. The papers' sift needs no download."),
]
CodebookOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="For a new collection: a codebook that `export --codebook` wrote."),
]
WorkersOption = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", envvar="LOOKALIKE_WORKERS", help="Processes that encode. Default: one a core."
    ),
]


def index(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FOLDER", help="Default: all the folders that the collection has."),
    ] = None,
    manifest: ManifestOption = None,
    labels: LabelsOption = None,
    exclude: ExcludeOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")
    ] = False,
    allow_removal: AllowRemovalOption = False,
    features: FeaturesOption = None,
    codebook: CodebookOption = None,
    text: TextOption = None,
    model_folder: ModelFolderOption = None,
    workers: WorkersOption = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", envvar="LOOKALIKE_SCHEDULER", help="Encode on this Dask scheduler's workers."
        ),
    ] = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create the collection, or bring it up to date.

    A folder's --manifest, --labels and --exclude are remembered for the next run.
    """
    from app.cli.summary import Summary
    from app.upkeep.indexing import IndexRequest, preview
    from indexer.sync.update import Workforce
    from indexer.threads import usable_cores

    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    request = IndexRequest(
        homes.named(collection) if collection else homes.to_index(folders or ()),
        folders or (),
        folder_options(manifest, labels, exclude),
        ModelChoice(features, codebook, model_folder, text),
        Workforce(workers or usable_cores(), scheduler=scheduler),
        allow_removal,
    )
    summary = Summary.of(preview(request), None) if dry_run else _run(request)
    if as_json:
        say_json(json.dumps(asdict(summary), ensure_ascii=False))
    else:
        _say_summary(summary)
    if not dry_run:
        sys.stdout.flush()
        update_text_with_progress(request)
    if summary.offline:
        raise CollectionError(f"Not up to date: {', '.join(summary.offline)} could not be read.")


def index_with_progress(request: "IndexRequest") -> None:
    _say_summary(_run(request))
    sys.stdout.flush()  # a server's child is ended as soon as this returns


def update_text_with_progress(request: "IndexRequest") -> None:
    from app.upkeep.text_upkeep import TextUpkeep

    with showing_progress() as progress:
        TextUpkeep(request, progress).update()


def folder_options(manifest: str | None, labels: str | None, exclude: list[str] | None) -> dict[str, object]:
    """Those that were given."""
    options = {
        "manifest": None if manifest is None else _manifest_option(manifest),
        "labels": labels,
        "exclude": exclude and [glob for glob in exclude if glob],
    }
    return {name: value for name, value in options.items() if value is not None}


def _run(request: "IndexRequest") -> "Summary":
    from app.cli.summary import Summary
    from app.upkeep import indexing

    with showing_progress() as progress:
        return Summary.of(*indexing.index(request, progress))


def _say_summary(summary: "Summary") -> None:
    for line in summary.lines():
        say(line)


def _manifest_option(typed: str) -> str:
    if typed.lower() == "none":
        return ""
    if not Path(typed).is_file():
        raise CollectionError(f"The manifest {Path(typed).absolute()} does not exist, or is not a file.")
    return str(Path(typed).parent.resolve() / Path(typed).name)
