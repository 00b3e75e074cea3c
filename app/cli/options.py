"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from app.settings import default_collection
from indexer.store.collection import Collection

CollectionOption = Annotated[
    Path | None,
    typer.Option(
        "--collection",
        metavar="DIR",
        envvar="LOOKALIKE_COLLECTION",
        help="The collection's directory. Default: one in your data directory.",
    ),
]
ModelFolderOption = Annotated[
    Path | None,
    typer.Option(
        "--model-folder",
        metavar="DIR",
        envvar="LOOKALIKE_MODEL_FOLDER",
        help="For a new collection: a folder with DINOv2's model.safetensors, in place of the download.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def open_collection(named: Path | None) -> Collection:
    return Collection(named or default_collection())
