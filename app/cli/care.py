"""Looking after a collection: `info`, `check`, `forget` and `relink`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, note, say, say_json
from indexer.catalogue import folders
from indexer.locks import BRIEFLY


def info(collection: CollectionOption = None, as_json: JsonOption = False) -> None:
    """Say what the collection holds."""
    from app.answers.info import info

    opened = open_collection(collection)
    about = info(opened)
    if as_json:
        say_json(about.model_dump_json())
        return
    say(f"Collection  {opened.root} (format {about.format_version}, {about.features} features)")
    say(f"Images      {about.images:,}, of which {about.located:,} have a location")
    say(f"Labels      {about.labels:,}")
    say(f"Text        search by description is {'on' if about.text else 'off; `index --text` turns it on'}")
    for folder in about.folders:
        say(f"Folder      {folder}")
    if about.failed:
        say(f"{counted(about.failed, 'file')} could not be indexed. `lookalike check` lists them.")
    if about.indexing:
        say("An indexer is at work.")


def check(
    repair: Annotated[
        bool,
        typer.Option(
            "--repair",
            help="First rebuild the indexes and damaged encodings, clear leftovers, "
            "and let the next `index` try failed files again.",
        ),
    ] = False,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="First make an image of each uploaded original that has none.")
    ] = False,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify the collection. The exit status is 1 if something is wrong."""
    from app.upkeep import indexing
    from indexer.maintenance.check import check

    opened = open_collection(collection)
    with showing_progress() as progress:
        if adopt:
            count, refused = indexing.adopt_originals(opened, progress)
            for file, reason in refused.items():
                note(f"Not adopted: {file}: {reason}")
            note(f"Adopted {counted(count, 'original')}.")
        if repair:
            indexing.mend(opened, progress)
        progress("Checking")
        found = check(opened)
    if as_json:
        say_json(json.dumps(asdict(found), ensure_ascii=False))
    else:
        for path, reason in found.failed.items():
            say(f"Not indexed: {path}: {reason}")
        if found.absent:
            say(
                f"Not in their folder just now: {counted(found.absent, 'image')}. See `lookalike index --dry-run`."
            )
        if found.unknown_originals:
            say(
                f"Uploaded, but in no image: {counted(len(found.unknown_originals), 'original')}, which --adopt adds."
            )
        if found.leftovers:
            say(f"Left by an interrupted run: {counted(found.leftovers, 'file')}, which --repair clears.")
        for line in found.problems or [f"The collection is sound: {counted(found.images, 'image')}."]:
            say(line)
    if found.problems:
        raise typer.Exit(1)


def forget(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="One of the collection's folders.")],
    collection: CollectionOption = None,
) -> None:
    """Drop a folder's images, with their corrections, from the collection. The folder is left as it is."""
    from app.upkeep import indexing

    with showing_progress() as progress:
        count = indexing.forget(open_collection(collection), folder, progress)
    say(f"Forgot {counted(count, 'image')} of {folder}.")


def relink(
    old: Annotated[
        Path, typer.Argument(metavar="OLD", help="Where a folder, or the drive that holds it, was.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Where it is now.")],
    collection: CollectionOption = None,
) -> None:
    """Follow folders to a new place, without reading their files."""
    opened = open_collection(collection)
    with opened.lock("index", BRIEFLY):
        for folder in folders.relink(opened.catalogue, old, new):
            say(f"Now following {folder}.")
