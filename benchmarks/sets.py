"""The real image sets, each a `database` and a `query` folder, and their collections."""

import argparse
import sys
import tempfile
from functools import cache
from pathlib import Path

from app.answers.engine import Engine
from app.upkeep.indexing import IndexRequest, index
from app.upkeep.passes import run_passes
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
    options.set_defaults(features=DEFAULT_PRESET.name, text=False)
    return options


def parser_with_features(description):
    options = parser(description)
    options.add_argument("--features", choices=PRESETS, help="the preset to measure")
    options.add_argument(
        "--text", action="store_true", help="with SigLIP 2, as a new collection has by default"
    )
    return options


def with_text(data, collections, features):
    """The arguments that `--features` and `--text` give."""
    return argparse.Namespace(data=data, collections=collections, features=features, text=True)


def kept_in(arguments):
    """Each preset has collections of its own, with and without text, since indexing one would change it."""
    preset = "" if arguments.features == DEFAULT_PRESET.name else arguments.features
    return arguments.collections / preset / ("with-text" if arguments.text else "")


def engine_of(root, folder, features, text=False):
    request = IndexRequest(root, [folder], model=ModelChoice(features, text=text))
    index(request)
    run_passes(request)
    _say_what_is_measured(features, text)
    return Engine(Collection(root))


def engine_for(arguments, name):
    folder = arguments.data / name / "database"
    return engine_of(kept_in(arguments) / name, folder, arguments.features, arguments.text)


def read_query(engine, source):
    with source.file.open("rb") as file:
        return engine.read(file)


def spread(items, most):
    """At most so many, evenly spaced."""
    return items[:: -(-len(items) // most)]


@cache
def _say_what_is_measured(features, text):
    print(f"Measured with --features {features} --{'text' if text else 'no-text'}.", file=sys.stderr)


def print_table(headings, rows):
    """As Markdown, ready for the docs."""
    print("| " + " | ".join(headings) + " |\n|" + "---|" * len(headings))
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
