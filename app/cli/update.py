"""`lookalike update`: one correction for every image that passes the filters."""

from typing import Annotated

import typer

from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.terminal import counted, say, say_json
from indexer.filters.filters import EVERYTHING, Filters


@with_filters
def update(
    patch: Annotated[str, typer.Argument(help='A JSON merge patch: {"metadata": {"price": 79}}.')],
    filters: Filters = EVERYTHING,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the label, place, date, tags or metadata of every image that passes the filters."""
    from pydantic import ValidationError

    from app.http.batch_edits import Patch
    from app.parsing import BadOption

    try:
        parsed = Patch.model_validate_json(patch)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadOption(
            f"{'.'.join(map(str, fault['loc'])) or 'PATCH'} is not valid: {fault['msg']}."
        ) from None
    done = parsed.apply(open_collection(collection), filters)
    if as_json:
        say_json(done.model_dump_json())
    else:
        say(f"Updated {counted(done.updated, 'image')}.")
