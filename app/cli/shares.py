"""`lookalike share` and `lookalike shares`: read-only links to a part of the collection."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.terminal import counted, note, say, say_json, say_table

if TYPE_CHECKING:
    from app.schemas import Share


@with_filters
def share(
    filter_options: Any = None,
    name: Annotated[str, typer.Option(help="The gallery's title, which the holder sees.")] = "",
    originals: Annotated[
        bool, typer.Option("--originals", help="Give the files themselves, with any GPS tag in them.")
    ] = False,
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="Let the link expire after so many. Default: never.")
    ] = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a read-only link to the images that pass the filters, now or later."""
    from app.shares import links

    expires_at = datetime.now(UTC) + timedelta(days) if days else None
    made = links.make(
        open_collection(collection).catalogue, filter_options, None, name, originals, expires_at
    )
    if as_json:
        say_json(made.model_dump_json())
        return
    note(
        f"Share {made.id} opens {counted(made.images, 'image')}. Put your server's address before this link."
    )
    say(made.url)


def shares(
    revoke: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", min=0, max=2**53, help="Close this link first. Repeat it for more."),
    ] = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the links that are open."""
    from app.shares import links
    from indexer.shares import store

    catalogue = open_collection(collection).catalogue
    for share_id in revoke or ():
        store.revoke(catalogue, share_id)
        note(f"Revoked share {share_id}.")
    found = links.listed(catalogue)
    if as_json:
        say_json(found.model_dump_json())
        return
    say_table(("Id", "Name", "Images", "Gives", "Expires", "Of"), map(_row, found.shares))
    say(f"{counted(len(found.shares), 'open share')}.")


def _row(it: "Share") -> tuple[object, ...]:
    expires = it.expires_at and f"{it.expires_at.astimezone():%Y-%m-%d %H:%M}"
    filters = [
        f"{name}={value}"
        for name, values in it.filters.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    gives = "originals" if it.originals else "previews"
    return it.id, it.name, it.images, gives, expires, " ".join(["a selection"] * it.is_selection + filters)
