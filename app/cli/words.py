"""`lookalike words`: the text that was read in an image."""

from typing import Annotated

import typer

from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.terminal import note, say, say_json


def words(
    image_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**63 - 1, help="As `list` shows it.")],
    frame: Annotated[int, typer.Option(min=0, max=2**31, help="Which page, from zero.")] = 0,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the words that were read in an image."""
    from app.ocr.words import words_in
    from indexer.catalogue import records

    catalogue = open_collection(collection).catalogue
    found = words_in(catalogue, records.by_id(catalogue, image_id, frame))
    if as_json:
        say_json(found.model_dump_json())
        return
    for line in found.lines:
        say(line.text)
    if not found.lines:
        note("No words have been read in this image. `lookalike index --ocr` reads any that are waiting.")
