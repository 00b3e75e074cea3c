"""`lookalike duplicates`: the groups of identical files and of copies."""

from pathlib import PurePath

from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, say, say_json, say_table


def duplicates(collection: CollectionOption = None, as_json: JsonOption = False) -> None:
    """List identical files, and re-encoded, resized or cropped copies. Nothing is deleted."""
    from app.answers.duplicates import duplicates

    with showing_progress() as progress:
        found = duplicates(open_collection(collection), progress=progress)
    if as_json:
        say_json(found.model_dump_json())
        return
    say_table(
        ["group", "relation", "pixels", "bytes", "file"],
        [
            (
                number,
                it.relation,
                f"{it.width} × {it.height}",
                f"{it.bytes:,}",
                PurePath(it.folder or "", it.path or ""),
            )
            for number, group in enumerate(found.groups, 1)
            for it in group.images
        ],
    )
    say(f"{counted(found.total, 'group')} of duplicates.")
