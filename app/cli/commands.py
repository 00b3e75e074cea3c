"""The table of commands, and how a fault becomes a message."""

import sys
from typing import Annotated

import typer

from app.cli import (
    INTERRUPTED,
    ask,
    audit,
    browse,
    care,
    clusters,
    demo,
    duplicates,
    evaluate,
    export,
    index,
    objects,
    safety,
    serve,
    shares,
    words,
)
from app.cli.faults import explain
from app.cli.terminal import note, say
from app.cli.update import update
from app.cli.wildcards import expanded

cli = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
cli.command()(demo.demo)
cli.command()(index.index)
cli.command()(serve.serve)
cli.command()(duplicates.duplicates)
cli.command()(clusters.clusters)
cli.command()(audit.audit)
cli.command()(ask.search)
cli.command()(objects.objects)
cli.command()(ask.classify)
cli.command()(ask.geocode)
cli.command("list")(browse.list_images)
cli.command()(words.words)
cli.command()(update)
cli.command()(care.info)
cli.command()(care.check)
cli.command()(safety.trash)
cli.command()(safety.backup)
cli.command()(safety.restore)
cli.command()(export.export)
cli.command()(shares.share)
cli.command()(shares.shares)
cli.command()(care.forget)
cli.command()(care.relink)
cli.add_typer(evaluate.evaluate, name="evaluate")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"lookalike {version('lookalike')}")
        raise typer.Exit


@cli.callback()
def lookalike(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Visual search for your own images."""


def run() -> None:
    arguments = sys.argv[1:]
    if sys.platform == "win32":  # Typer would expand the patterns of --exclude too, and any other text
        arguments = list(expanded(arguments, typer.main.get_command(cli)))
    try:
        cli(arguments, prog_name="lookalike")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            note("Interrupted. What was stored so far is safe.")
        raise
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
        note(f"Error: {cause}")
        sys.exit(1)
