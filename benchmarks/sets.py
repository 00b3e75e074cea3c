"""The real image sets, each a `database` and a `query` folder, and their collections."""

import argparse
import tempfile
from pathlib import Path

from app.answers.engine import Engine
from app.upkeep.indexing import IndexRequest, index
from indexer.catalogue.collection import Collection, ModelChoice
from models.presets.preset import DEFAULT_PRESET, PRESETS


def parser(description):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("data", type=Path, help="the folder that holds the sets")
    options.add_argument(
        "--collections",
        type=Path,
        default=Path(tempfile.gettempdir()) / "lookalike-benchmarks",
        help="where the sets' collections are kept from run to run",
    )
    options.set_defaults(features=DEFAULT_PRESET.name)
    return options


def parser_with_features(description):
    options = parser(description)
    options.add_argument("--features", choices=PRESETS, help="the preset to measure")
    return options


def kept_in(arguments):
    """Each preset has collections of its own, since indexing one with other features would convert it."""
    return arguments.collections / ("" if arguments.features == DEFAULT_PRESET.name else arguments.features)


def engine_of(root, folder, features):
    index(IndexRequest(root, [folder], model=ModelChoice(features)))
    return Engine(Collection(root))


def engine_for(arguments, name):
    return engine_of(kept_in(arguments) / name, arguments.data / name / "database", arguments.features)


def print_table(headings, rows):
    """As Markdown, ready for the docs."""
    print("| " + " | ".join(headings) + " |\n|" + "---|" * len(headings))
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
