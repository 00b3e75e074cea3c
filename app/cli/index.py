"""`lookalike index`: make a collection, or bring it up to date."""

import gc
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app import default_collection
from app.cli.options import CollectionOption, JsonOption, ModelFolderOption, OcrOption, TextOption
from app.cli.progress import showing_progress
from app.cli.terminal import counted, note, say, say_json
from indexer.catalogue import pass_state
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.catalogue.conversion import PASS_NAME, target
from indexer.errors import CollectionError
from models.presets.preset import Features

if TYPE_CHECKING:
    from app.cli.summary import Summary
    from app.upkeep.conversion import Conversion
    from app.upkeep.indexing import IndexRequest

# The garbage collector's threshold. A listing keeps a few objects for each file, which the default rescans often.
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
PdfOption = Annotated[
    bool | None,
    typer.Option("--pdf/--no-pdf", help="Index each page of PDF files too. Default: pass them over."),
]
AllowRemovalOption = Annotated[
    bool, typer.Option("--allow-removal", help="Confirm that a folder has lost many images, or all.")
]
FeaturesOption = Annotated[
    Features | None,
    typer.Option(help="For a new collection. Default: hybrid. `index` converts an existing one."),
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
    pdf: PdfOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")
    ] = False,
    allow_removal: AllowRemovalOption = False,
    features: Annotated[
        Features | None,
        typer.Option(
            help="Default: hybrid. large is more accurate and slower, and the papers' sift needs no download. "
            "A collection that has others is converted."
        ),
    ] = None,
    codebook: CodebookOption = None,
    text: TextOption = None,
    ocr: OcrOption = None,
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

    A folder's --manifest, --labels, --exclude and --pdf are remembered for the next run.
    """
    from app.cli.summary import Summary
    from app.upkeep import conversion
    from app.upkeep.indexing import IndexRequest, preview
    from indexer.sync.update import Workforce
    from indexer.threads import usable_cores

    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    request = IndexRequest(
        default_collection.named(collection) if collection else default_collection.to_index(folders or ()),
        folders or (),
        folder_options(manifest, labels, exclude, pdf),
        ModelChoice(features, codebook, model_folder, text, ocr),
        Workforce(workers or usable_cores(), scheduler=scheduler),
        allow_removal,
    )
    planned = conversion.preview(request)
    # The update comes first, and with the old model, so that the conversion finds each file where it now is.
    update = (
        replace(request, model=replace(request.model, features=None, codebook=None)) if planned else request
    )
    summary = Summary.of(preview(update), None) if dry_run else _run(update)
    if not as_json:
        _say_summary(summary)
    converted = planned if dry_run else _convert(request)
    if as_json:
        facts = asdict(summary) | {"conversion": converted and asdict(converted)}
        say_json(json.dumps(facts, ensure_ascii=False))
    elif converted:
        say(_in_words(converted, dry_run))
    if not dry_run:
        sys.stdout.flush()
        run_passes_with_progress(request)
    if summary.offline:
        raise CollectionError(f"Not up to date: {', '.join(summary.offline)} could not be read.")


def index_with_progress(request: "IndexRequest") -> None:
    _say_summary(_run(request))
    sys.stdout.flush()  # a server's child is ended as soon as this returns


def run_passes_with_progress(request: "IndexRequest", is_strict: bool = False) -> None:
    """Unless it `is_strict`, a pass that was not asked for and cannot get its model is skipped, with a note."""
    from app.upkeep.passes import run_passes

    warnings: list[str] = []
    with showing_progress() as progress:
        run_passes(request, progress, None if is_strict else warnings.append)
    for warning in warnings:
        note(warning)


def folder_options(
    manifest: str | None, labels: str | None, exclude: list[str] | None, pdf: bool | None
) -> dict[str, object]:
    """The options that the user gave, by name."""
    options = {
        "manifest": None if manifest is None else _manifest_option(manifest),
        "labels": labels,
        "exclude": exclude and [glob for glob in exclude if glob],
        "pdf": pdf,
    }
    return {name: value for name, value in options.items() if value is not None}


def _run(request: "IndexRequest") -> "Summary":
    from app.cli.summary import Summary
    from app.upkeep import indexing

    with showing_progress() as progress:
        return Summary.of(*indexing.index(request, progress))


def _convert(request: "IndexRequest") -> "Conversion | None":
    from app.upkeep.conversion import convert

    sys.stdout.flush()
    with showing_progress() as progress:
        converted = convert(request, progress)
    collection = Collection(request.root)
    if (features := target(collection.catalogue)) and not collection.is_at_work(PASS_NAME):
        stopped = pass_state.counts(collection.catalogue, PASS_NAME)
        note(
            f"A conversion was stopped at {stopped.done:,} of {counted(stopped.total, 'picture')}. "
            f"--features {features} finishes it, and --features {collection.model.preset.name} gives it up."
        )
    return converted


def _in_words(converted: "Conversion", dry_run: bool) -> str:
    what = f"{counted(converted.frames, 'picture')} to {converted.features} features"
    if dry_run:
        return f"It would then convert {what}, in about {converted.bytes / 1e6:,.0f} MB more."
    if not converted.from_thumbnails:
        return f"Converted {what}."
    return (
        f"Converted {what}. Thumbnails stand in for {counted(converted.from_thumbnails, 'file')} that could not "
        "be read, until `lookalike index` can."
    )


def _say_summary(summary: "Summary") -> None:
    for line in summary.lines():
        say(line)


def _manifest_option(typed: str) -> str:
    if typed.lower() == "none":
        return ""
    if not Path(typed).is_file():
        raise CollectionError(f"The manifest {Path(typed).absolute()} does not exist, or is not a file.")
    return str(Path(typed).parent.resolve() / Path(typed).name)
