"""`lookalike duplicates`: listing the groups of copies, moving the spare ones out, and putting them back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, file_of, note, say, say_json, say_table
from indexer.errors import CollectionError
from indexer.names import Paths, readable, true_path

if TYPE_CHECKING:
    from app.duplicates.clearing import Moves
    from app.schemas import Duplicates
    from indexer.catalogue.collection import Collection


def duplicates(
    collection: CollectionOption = None,
    move_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Move the spare copies here, with their sidecars and their paths."),
    ] = None,
    put_back: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Return the copies that were moved to this place.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would move, and move nothing.")
    ] = False,
    only: Annotated[Literal["identical"] | None, typer.Option(help="Only files with the same bytes.")] = None,
    prefer: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Keep a file that matches before its copies. May be repeated."),
    ] = None,
    keep_too: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="From now on, keep this file though it is spare. May be repeated."),
    ] = None,
    undo_choice: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Withdraw what was chosen for this file.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List identical files, copies and edits, or move the spare ones out. Nothing is deleted."""
    if put_back and (move_to or only or prefer):
        raise typer.BadParameter(
            "--put-back returns everything, so it takes no --move-to, --only or --prefer."
        )
    if dry_run and not (move_to or put_back):
        raise typer.BadParameter("--dry-run goes with --move-to or --put-back.")
    if (keep_too or undo_choice) and (dry_run or put_back):
        raise typer.BadParameter("A choice is remembered, so make it without --dry-run or --put-back.")
    from app.duplicates import groups as listing
    from indexer.duplicates import store

    opened, options = open_collection(collection), listing.Options(only is not None, prefer or ())
    if undo_choice:
        store.withdraw_choices(opened.catalogue, _image_ids(opened, undo_choice))
    if keep_too:
        store.choose(opened.catalogue, _image_ids(opened, keep_too), None)
    if not (directory := move_to or put_back):
        with showing_progress() as progress:
            found = listing.duplicates(opened, progress=progress, options=options)
        if as_json:
            say_json(found.model_dump_json())
        else:
            _say_groups(found)
        return

    from app.duplicates import clearing

    with showing_progress() as progress:
        if move_to:
            moves = clearing.move_copies(opened, directory, options, dry_run, progress)
        else:
            moves = clearing.put_back(opened, directory, dry_run, progress=progress)
    if as_json:
        say_json(moves.model_dump_json())
    else:
        _say_moves(moves, move_to)
        if move_to and moves.images and not dry_run:
            say(f"`{listing.command_line(opened, '--put-back', readable(move_to))}` undoes this.")
    if moves.refused:
        raise typer.Exit(1)


def _image_ids(collection: "Collection", files: list[Path]) -> list[int]:
    from indexer.catalogue.file_rows import id_at
    from indexer.catalogue.folders import known_folders

    folders, ids = Paths(known_folders(collection.catalogue)), []
    for file in files:
        places = folders.around(true_path(file))
        found = (id_at(collection.catalogue, folder, path.as_posix()) for folder, path in places)
        if not (image_id := next(filter(None, found), None)):
            raise CollectionError(f"{readable(file)} is not an image of this collection.")
        ids.append(image_id)
    return ids


def _say_groups(found: "Duplicates") -> None:
    say_table(
        ["group", "relation", "pixels", "bytes", "verdict", "file"],
        [
            (
                number,
                it.relation,
                f"{it.width} × {it.height}",
                f"{it.bytes:,}",
                "spare" if it.spare else "keep",
                file_of(it),
            )
            for number, group in enumerate(found.groups, 1)
            for it in group.images
        ],
    )
    for number, group in enumerate(found.groups, 1):
        say(f"Group {number}. {group.reason}")
    say(f"{counted(found.total, 'group')} of duplicates.")


def _say_moves(moves: "Moves", moved_to: Path | None) -> None:
    for moved in moves.moved:
        say(f"{moved.source} → {moved.target}")
    for left in moves.left:
        say(f"{left.file} stays: {left.reason}.")
    for refused in moves.refused:
        note(f"{refused.file} was not moved: {refused.reason}.")
    done = f"{'would be ' * moves.dry_run}{'moved' if moved_to else 'put back'}"
    say(f"{counted(moves.images, 'image')} {done}.")
