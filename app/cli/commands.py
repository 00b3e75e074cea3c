"""The table of commands, and how a fault becomes a message."""

import sys

import typer

from app.cli import index, serve
from indexer.errors import CollectionError

cli = typer.Typer(help="Visual search for your own images.", no_args_is_help=True, add_completion=False)
cli.command()(index.index)
cli.command()(serve.serve)


def run() -> None:
    try:
        cli(prog_name="lookalike")
    except CollectionError as error:
        sys.exit(f"Error: {error}")
