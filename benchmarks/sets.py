"""The real image sets, each a `database` and a `query` folder, and their collections."""

import argparse
import tempfile
from pathlib import Path

from app.answers.engine import Engine
from app.upkeep.indexing import IndexRequest, index
from indexer.store.collection import Collection


def parser(description):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("data", type=Path, help="the folder that holds the sets")
    options.add_argument(
        "--collections",
        type=Path,
        default=Path(tempfile.gettempdir()) / "lookalike-benchmarks",
        help="where the sets' collections are kept from run to run",
    )
    return options


def engine_for(arguments, name):
    root = arguments.collections / name
    index(IndexRequest(root, [arguments.data / name / "database"]))
    return Engine(Collection(root))


def print_table(headings, rows):
    """As Markdown, ready for the docs."""
    print("| " + " | ".join(headings) + " |\n|" + "---|" * len(headings))
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
