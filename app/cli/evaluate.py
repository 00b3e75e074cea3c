"""`lookalike evaluate`: how well the product answers on a user's own folders, and the papers' experiments."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.index import run_passes_with_progress
from app.cli.options import JsonOption, ModelFolderOption, TextOption
from app.cli.progress import showing_progress
from app.cli.terminal import note, say, say_json, say_table
from app.experiments.commands import experiments, present
from app.experiments.options import Out, Repeats, Seed
from app.experiments.report import Report
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.errors import CollectionError
from models.presets.preset import Features

if TYPE_CHECKING:
    from app.evaluate.evaluation import Evaluation
    from app.evaluate.sentences import Sentence
    from indexer.sync.sources import SourceFile

evaluate = typer.Typer(
    no_args_is_help=True, help="Measure accuracy on your own images, or rerun an experiment."
)
evaluate.add_typer(experiments)


def _in_a_folder(file: Path | None) -> Path | None:
    if file and not file.parent.is_dir():  # said now, so that a slip costs no run
        raise typer.BadParameter(f"There is no folder {file.parent}.")
    return file


Database = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The folder to index.")]
Queries = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The folder to ask with.")]
FeaturesOption = Annotated[Features | None, typer.Option(help="Default: hybrid, or what --collection has.")]
# Unlike other commands' --collection, it never comes from the environment.
Kept = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="Keep DATABASE's collection here, and reuse it. Default: a temporary one."
    ),
]
Html = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        dir_okay=False,
        writable=True,
        callback=_in_a_folder,
        help="Also write a report that shows the worst queries.",
    ),
]


@evaluate.command()
def search(
    database: Database,
    query: Queries,
    mode: Annotated[
        Literal["auto", "instance", "similar", "category"], typer.Option(help="As in `search`.")
    ] = "auto",
    features: FeaturesOption = None,
    text: TextOption = None,
    model_folder: ModelFolderOption = None,
    collection: Kept = None,
    as_json: JsonOption = False,
    html: Html = None,
) -> None:
    """mAP, P@10 and recall@1. A result is right when it has the query's label.

    Where QUERY's manifest has a `text` column and no `path`, its sentences are the queries. That implies --text.
    """
    from app.evaluate.asking import query_files
    from app.evaluate.search import evaluate_search, evaluate_sentences
    from app.evaluate.sentences import query_sentences
    from app.retrieval.search import SearchOptions

    options, sentences = SearchOptions(mode=mode), query_sentences(query)
    if sentences and text is False:
        raise CollectionError("QUERY's manifest holds sentences, which cannot be asked with --no-text.")
    model = ModelChoice(
        features, None, model_folder, True if sentences else text, None if sentences else False
    )
    if sentences:
        run(
            partial(evaluate_sentences, options=options),
            database,
            sentences,
            model,
            collection,
            as_json,
            html,
        )
    else:
        run(
            partial(evaluate_search, options=options),
            database,
            query_files(query),
            model,
            collection,
            as_json,
            html,
        )


@evaluate.command()
def classify(
    database: Database,
    query: Queries,
    features: FeaturesOption = None,
    text: TextOption = None,
    model_folder: ModelFolderOption = None,
    collection: Kept = None,
    as_json: JsonOption = False,
    html: Html = None,
) -> None:
    """Accuracy by class, the confusion matrix, and calibration."""
    from app.evaluate.asking import query_files
    from app.evaluate.classify import evaluate_classify
    from app.evaluate.database import refuse_overlap

    refuse_overlap(database, query)
    model = ModelChoice(features, None, model_folder, text, ocr=False)
    run(evaluate_classify, database, query_files(query), model, collection, as_json, html)


@evaluate.command()
def geocode(
    database: Database,
    query: Queries,
    features: FeaturesOption = None,
    text: TextOption = None,
    model_folder: ModelFolderOption = None,
    collection: Kept = None,
    as_json: JsonOption = False,
    html: Html = None,
) -> None:
    """The share within each radius, and calibration. Locations come from a manifest or from GPS tags."""
    from app.evaluate.asking import query_files
    from app.evaluate.database import refuse_overlap
    from app.evaluate.geocode import evaluate_geocode

    refuse_overlap(database, query)
    model = ModelChoice(features, None, model_folder, text, ocr=False)
    run(evaluate_geocode, database, query_files(query), model, collection, as_json, html)


@evaluate.command()
def video(
    database: Database,
    query: Queries,
    scenes: Annotated[
        int | None,
        typer.Option(
            min=1, help="The size of the random and guided dictionaries. Default: half of DATABASE."
        ),
    ] = None,
    repeats: Repeats = 3,
    seed: Seed = 0,
    features: FeaturesOption = None,
    model_folder: ModelFolderOption = None,
    collection: Kept = None,
    as_json: JsonOption = False,
    out: Out = None,
) -> None:
    """Bags of scenes against the middle frame, on videos or on stills joined by a manifest's `clip` column."""
    from app.answers.engine import Engine
    from app.evaluate.asking import query_files
    from app.evaluate.database import collection_root, refuse_overlap
    from app.evaluate.video import evaluate_video

    def experiment() -> Report:
        files = query_files(query)
        with collection_root(database, collection) as root:
            engine = Engine(
                _index(database, root, ModelChoice(features, None, model_folder, text=False, ocr=False))
            )
            with showing_progress() as progress:
                return evaluate_video(engine, files, scenes, repeats, seed, progress)

    refuse_overlap(database, query)
    present(experiment, as_json, out)


def run(
    task: Callable[..., "Evaluation"],
    database: Path,
    queries: Sequence["SourceFile | Sentence"],
    model: ModelChoice,
    kept: Path | None,
    as_json: bool,
    html: Path | None,
) -> None:
    from app.answers.engine import Engine
    from app.evaluate import page
    from app.evaluate.database import collection_root

    with collection_root(database, kept) as root:
        collection = _index(database, root, model)
        with showing_progress() as progress:
            evaluation = task(Engine(collection), queries, progress=progress)
        evaluation = replace(evaluation, settings=_settings(collection))
        if as_json:
            say_json(evaluation.to_json())
        else:
            _say_evaluation(evaluation)
        if html:
            html.write_text(page.render(evaluation, collection.catalogue), encoding="utf-8")


def _index(database: Path, root: Path, model: ModelChoice) -> Collection:
    from app.cli.summary import Summary
    from app.upkeep.indexing import IndexRequest, index

    request = IndexRequest(root, [database], model=model)
    with showing_progress() as progress:
        summary = Summary.of(*index(request, progress))
    for line in summary.lines():
        note(line)
    if summary.held_back:
        raise CollectionError("The collection has images that DATABASE no longer has. Name a new one.")
    run_passes_with_progress(request, is_strict=True)  # no figure may silently lack a model
    return Collection(root)


def _settings(collection: Collection) -> list[str]:
    from indexer.passes.registry import PASSES

    switches = [
        f"--{'' if it.is_on(collection.catalogue) else 'no-'}{it.option}" for it in PASSES if it.option
    ]
    return [f"--features={collection.model.preset.name}", *switches]


def _say_evaluation(evaluation: "Evaluation") -> None:
    for number, reason in evaluation.answers.skipped.items():
        say(f"Left out {evaluation.name_of(number)}: {reason}")
    for table in evaluation.tables():
        if table.rows:
            say(table.title)
            say_table(table.headings, table.rows)
            say()
    if caveat := evaluation.caveat():
        say(caveat)
    say(evaluation.described())
