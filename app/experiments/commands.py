"""The papers' experiments, as subcommands of `lookalike evaluate`. Each loads its methods when it is run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.experiments import options as o
from app.experiments.protocol import CodebookKind, CodingName, Protocol, Unsuitable
from app.experiments.report import Report

if TYPE_CHECKING:
    from app.experiments.dataset import Dataset

experiments = typer.Typer()

# The S3R paper's protocol.
WORDS = 1024
REPEATS = 6


@experiments.command()
def s3r(
    folders: o.Folders,
    train: Annotated[
        list[int] | None, typer.Option(min=1, help=f"{o.TRAINING_HELP} May be repeated.")
    ] = None,
    coding: Annotated[
        list[CodingName] | None, typer.Option(help="May be repeated. Default: hard and llc.")
    ] = None,
    words: o.Words = WORDS,
    codebook: o.CodebookOption = CodebookKind.kmeans,
    alpha: o.Alpha = None,
    subspaces: o.Subspaces = None,
    sigma: o.Sigmas = None,
    c: o.C = None,
    normalised: o.Normalised = None,
    repeats: o.Repeats = REPEATS,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    out: o.Out = None,
) -> None:
    """S3R beside exemplars, the semantic space and a linear SVM (the S3R paper's Tables 1 and 2)."""
    from app.experiments.categorisation import run

    fixed = o.fixed_settings(alpha, subspaces, sigma, c, normalised)
    protocol = Protocol(words, codebook, repeats, seed)
    trainings: Sequence[int | None] = sorted(set(train)) if train else [None]
    codings = coding or [CodingName.hard, CodingName.llc]
    present(lambda: run(_read(folders), trainings, codings, fixed, protocol), as_json, out)


@experiments.command()
def sparse(
    folders: o.Folders,
    train: o.Training = None,
    coding: o.Coding = CodingName.llc,
    words: o.Words = WORDS,
    codebook: o.CodebookOption = CodebookKind.kmeans,
    alpha: o.Alpha = None,
    subspaces: o.Subspaces = 10,
    sigma: o.Sigmas = None,
    c: o.C = None,
    normalised: o.Normalised = None,
    repeats: o.Repeats = REPEATS,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    out: o.Out = None,
) -> None:
    """S3R's accuracy against the number of sub-spaces that a sparse choice keeps."""
    from app.experiments.sparsity import run

    fixed = o.fixed_settings(alpha, subspaces, sigma, c, normalised)
    protocol = Protocol(words, codebook, repeats, seed)
    present(lambda: run(_read(folders), train, coding, fixed, protocol), as_json, out)


@experiments.command()
def codebooks(
    folders: o.Folders,
    source: Annotated[
        list[Path],
        typer.Option(exists=True, file_okay=False, help="Labelled images to build codebooks from."),
    ],
    train: o.Training = None,
    coding: o.Coding = CodingName.llc,
    words: o.Words = WORDS,
    codebook: o.CodebookOption = CodebookKind.random,
    repeats: o.Repeats = REPEATS,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    out: o.Out = None,
) -> None:
    """Accuracy with codebooks from one to all of a source's classes (the dictionaries paper's Figure 2)."""
    from app.experiments.generality import run

    protocol = Protocol(words, codebook, repeats, seed)
    present(lambda: run(_read(folders), _read(source), train, coding, protocol), as_json, out)


@experiments.command()
def pooling(
    database: o.Folder,
    query: o.Folder,
    coding: o.Coding = CodingName.soft,
    words: o.Words = 8192,
    codebook: o.CodebookOption = CodebookKind.random,
    repeats: o.Repeats = 3,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    out: o.Out = None,
) -> None:
    """Retrieval by average, max, pyramid and WSA pooling (the dictionaries paper's Figure 4)."""
    from app.experiments.retrieval import run

    present(lambda: run(database, query, coding, Protocol(words, codebook, repeats, seed)), as_json, out)


@experiments.command()
def wsa(
    folders: o.Folders,
    train: o.Training = None,
    coding: o.Coding = CodingName.soft,
    words: o.Words = WORDS,
    codebook: o.CodebookOption = CodebookKind.random,
    repeats: o.Repeats = REPEATS,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    out: o.Out = None,
) -> None:
    """Classification by WSA, alone and in a pyramid, beside average and max pooling."""
    from app.experiments.arrangement import run

    present(
        lambda: run(_read(folders), train, coding, Protocol(words, codebook, repeats, seed)), as_json, out
    )


@experiments.command()
def separability(
    folders: o.Folders,
    train: o.Training = None,
    coding: o.Coding = CodingName.llc,
    words: o.Words = WORDS,
    codebook: o.CodebookOption = CodebookKind.kmeans,
    alpha: o.Alpha = None,
    subspaces: o.Subspaces = None,
    sigma: o.Sigmas = None,
    c: o.C = None,
    normalised: o.Normalised = None,
    repeats: o.Repeats = REPEATS,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    out: o.Out = None,
) -> None:
    """Same-class and other-class distances among descriptors, bags of words, bags of scenes and S3R."""
    from app.experiments.separability import run

    fixed = o.fixed_settings(alpha, subspaces, sigma, c, normalised)
    protocol = Protocol(words, codebook, repeats, seed)
    present(lambda: run(_read(folders), train, coding, fixed, protocol), as_json, out)


def _read(folders: list[Path]) -> "Dataset":
    from app.experiments.dataset import Dataset

    return Dataset.read(folders)


def present(experiment: Callable[[], Report], as_json: bool, out: Path | None) -> None:
    from indexer.errors import CollectionError
    from indexer.manifest import ManifestError

    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)  # first, so that a bad path costs no run
        report = experiment()
        if as_json:
            print(report.to_json())
        else:
            report.print_table()
        if out:
            report.save(out)
    except (Unsuitable, CollectionError, ManifestError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from error
