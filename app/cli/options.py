"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from app import default_collection
from app.cli.terminal import note
from indexer.catalogue.collection import Collection
from indexer.names import readable

CollectionOption = Annotated[
    Path | None,
    typer.Option(
        "--collection",
        metavar="DIR",
        envvar="LOOKALIKE_COLLECTION",
        help="The collection's directory, or a folder that you served. Default: one in your data directory.",
    ),
]
ModelFolderOption = Annotated[
    Path | None,
    typer.Option(
        "--model-folder",
        metavar="DIR",
        envvar="LOOKALIKE_MODEL_FOLDER",
        help="In place of the downloads: a folder with DINOv2's files and, for --text, SigLIP 2's in a subfolder.",
    ),
]
TextOption = Annotated[
    bool | None,
    typer.Option(
        "--text/--no-text",
        help="SigLIP 2: search by description, and better search by picture. It downloads 1.5 GB, once. "
        "The collection remembers it. Default: on for a new one, except with sift or a --model-folder without it.",
    ),
]
OcrOption = Annotated[
    bool | None,
    typer.Option(
        "--ocr/--no-ocr",
        help="Read the words in pictures, so that they can be searched. "
        "The collection remembers it. Default: on for a new one.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def open_collection(named: Path | None) -> Collection:
    if named:
        return Collection(default_collection.named(named))
    root = default_collection.current()
    if default_collection.lenders(root):
        folders = ", ".join(map(readable, default_collection.folders_in(root))) or "uploads"
        note(
            f"This is the collection of {folders}. For a folder that you served apart, say --collection FOLDER."
        )
    return Collection(root)
