"""Undoing mistakes and losses: `trash`, `backup` and `restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app import default_collection
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, file_of, note, say, say_json, say_table
from indexer.catalogue.collection import Collection
from indexer.errors import CollectionError

if TYPE_CHECKING:
    from indexer.maintenance.backup import Copied


def trash(
    restore: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Bring this image back first. Repeat it for more.")
    ] = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the deleted images that can be restored."""
    from app.answers.trash import list_trash, restore_image
    from indexer.encoding.jobs import load_encoder

    opened = open_collection(collection)
    for image_id in restore or ():
        image = restore_image(opened, image_id, lambda file: load_encoder(opened.model).content(file))
        note(f"Restored {image.path}.")
    found = list_trash(opened.catalogue)
    if as_json:
        say_json(found.model_dump_json())
        return
    say_table(
        ("Id", "Deleted", "Label", "File"),
        (
            (
                it.id,
                it.deleted_at and f"{it.deleted_at.astimezone():%Y-%m-%d %H:%M}",
                it.label,
                file_of(it),
            )
            for it in found.images
        ),
    )
    say(f"{counted(found.total, 'image')} in the trash.")


def backup(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="An empty place, or the last backup.")],
    collection: CollectionOption = None,
) -> None:
    """Copy what is new in the collection to DIR, even while it is served. Your folders of photos are not copied."""
    from indexer.maintenance.backup import back_up

    opened = open_collection(collection)
    with showing_progress() as progress:
        copied = back_up(opened, directory, progress)
    default_collection.note_backup(opened.root, directory)
    say(f"Backed up to {directory}: the catalogue, and {counted(copied.files, 'new file')}.")
    if copied.previous:
        say(f"The backup's earlier state is in {copied.previous}.")
    if copied.mended_originals:
        say(f"Mended from the backup: {counted(copied.mended_originals, 'uploaded original')}.")
    _report_losses(copied)


def restore(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="What `lookalike backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Restore even if DIR is another collection's backup.")
    ] = False,
    collection: CollectionOption = None,
) -> None:
    """Make the collection what it was at that backup. Nothing is deleted, and it can be undone."""
    from indexer.catalogue import originals
    from indexer.maintenance.backup import REPLACED, enclosing, restore

    outer = enclosing(directory)
    if collection:
        root = default_collection.named(collection)
    elif outer and directory.resolve().name.startswith(REPLACED) and Collection.exists(outer):
        root = outer
    else:
        root = default_collection.to_restore(outer or directory)
    with showing_progress() as progress:
        copied = restore(directory, root, progress, replace)
    say(f"Restored the collection in {root}.")
    if copied.previous:
        say(f"To undo this, restore {copied.previous}. Otherwise you may delete that.")
    if unknown := originals.unknown(Collection(root)):
        say(
            f"Uploaded, but in no image: {counted(len(unknown), 'original')}, which `lookalike check --adopt` adds."
        )
    _report_losses(copied)


def _report_losses(copied: "Copied") -> None:
    if copied.lost_originals:
        raise CollectionError(
            f"Missing or damaged: {counted(len(copied.lost_originals), 'uploaded original')}. See `lookalike check`."
        )
