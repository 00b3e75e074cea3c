"""`lookalike export`: a table with its vectors, the files, sidecars, or the codebook."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.filters import with_filters
from app.cli.options import CollectionOption, open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, note, say
from indexer.errors import CollectionError
from indexer.filters.filters import EVERYTHING, Filters
from indexer.names import readable


@with_filters
def export(
    directory: Annotated[
        Path | None,
        typer.Argument(
            metavar="DIR",
            help="Where to write the table. Default: lookalike-export, unless another export is asked for.",
        ),
    ] = None,
    files: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy the originals, with their sidecars and stacked files."),
    ] = None,
    xmp: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write sidecars with the tags, places and dates, for other programs."
        ),
    ] = None,
    codebook: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the codebook, for `index --codebook`.")
    ] = None,
    filters: Filters = EVERYTHING,
    collection: CollectionOption = None,
) -> None:
    """Write images.csv and, in the same order, vectors.npy and siglip.npy, for the images that pass the filters."""
    from indexer.maintenance.export import export_codebook, export_images
    from indexer.maintenance.export_files import FileExport, export_files
    from indexer.maintenance.export_sidecars import export_sidecars

    opened, copies = open_collection(collection), FileExport()
    if files:
        with showing_progress() as progress:
            copies = export_files(opened, files, filters, progress)
        _report(copies.skipped)
        say(
            f"Copied {counted(copies.images, 'image')} and {counted(copies.attachments, 'attached file')} to {files}."
        )
    if xmp:
        sidecars = export_sidecars(opened, xmp, filters)
        _report(sidecars.skipped)
        say(f"Wrote {counted(sidecars.written, 'sidecar')} to {xmp}.")
    if codebook:
        export_codebook(opened, codebook)
        say(f"Wrote {codebook}.")
    if directory or not (files or xmp or codebook):
        table = export_images(opened, directory or Path("lookalike-export"), filters)
        *others, last = map(str, table.files)
        say(f"Wrote {counted(table.rows, 'row')} to {', '.join(others)} and {last}.")
        if table.without_siglip:
            note(f"SigLIP has yet to reach {counted(table.without_siglip, 'row')}. Their vectors are NaN.")
    if copies.skipped:
        raise CollectionError(f"{counted(len(copies.skipped), 'file')} could not be copied.")


def _report(skipped: dict[Path, str]) -> None:
    for file, reason in skipped.items():
        note(f"Not exported: {readable(file)}: {reason}")
