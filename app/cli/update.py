"""`lookalike update`: one correction for every image that passes the filters."""

from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.terminal import counted, say, say_json
from indexer.filters.filters import EVERYTHING, Filters

if TYPE_CHECKING:
    from pydantic import BaseModel

Body = TypeVar("Body", bound="BaseModel")


@with_filters
def update(
    patch: Annotated[str, typer.Argument(help='A JSON merge patch: {"metadata": {"price": 79}}.')],
    filters: Filters = EVERYTHING,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the label, place, date, tags or metadata of every image that passes the filters."""
    from app.http.batch_edits import Patch

    done = validated(Patch, patch).apply(open_collection(collection), filters)
    if as_json:
        say_json(done.model_dump_json())
    else:
        say(f"Updated {counted(done.updated, 'image')}.")


def validated(kind: type[Body], json: str) -> Body:
    """As HTTP would take it, or else with its first fault in one line."""
    from pydantic import ValidationError

    from app.parsing import BadOption

    try:
        return kind.model_validate_json(json)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadOption(
            f"{'.'.join(map(str, fault['loc'])) or 'PATCH'} is not valid: {fault['msg']}."
        ) from None
