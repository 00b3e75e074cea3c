"""`lookalike list`: finding images by what is said of them."""

from typing import Annotated, Literal

import typer

from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.terminal import counted, file_of, note, say_json, say_table
from indexer.filters.filters import EVERYTHING, Filters


@with_filters
def list_images(
    filters: Filters = EVERYTHING,
    sort: Annotated[
        Literal["id", "taken_at", "-taken_at"], typer.Option(help="By id, oldest first, or newest first.")
    ] = "-taken_at",
    limit: Annotated[int, typer.Option(min=1, help="How many images.")] = 100,
    offset: Annotated[int, typer.Option(min=0, help="How many to skip first.")] = 0,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the images with some words, date, tag, place or metadata."""
    from app.answers.browse import browse
    from indexer.filters.pairs import PAIRS
    from indexer.indexes.reader import Reader

    opened = open_collection(collection)
    page = browse(opened.catalogue, Reader(opened, [PAIRS]).snapshot().masks, filters, sort, limit, offset)
    if as_json:
        say_json(page.model_dump_json())
        return
    say_table(
        ("Id", "Taken", "Place", "Label", "Tags", "File"),
        (
            (
                it.id,
                it.taken_at,
                it.place,
                it.label,
                ", ".join(it.tags),
                file_of(it),
            )
            for it in page.images
        ),
    )
    note(f"{len(page.images):,} of {counted(page.total, 'image')}.")
