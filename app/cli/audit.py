"""`lookalike audit`: wrong labels, outliers, confused labels and leaks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, file_of, note, say, say_json, say_table

if TYPE_CHECKING:
    from app.audit.findings import Audit


def audit(
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Also find its pictures that the collection has. It is only read."
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a report with the pictures.")
    ] = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find mislabelled images, outliers, confused labels, and leaks into another folder. Nothing is changed."""
    from app.audit.findings import Audit, LeakAudit
    from app.audit.labels import audit_labels, without_rejected
    from app.audit.leaks import find_leaks
    from app.audit.page import render
    from indexer.filters import store as filtered
    from indexer.indexes.reader import Reader

    if html and not html.parent.is_dir():
        raise typer.BadParameter(f"{html.parent} is not a folder.", param_hint="--html")
    opened = open_collection(collection)
    catalogue = opened.catalogue
    with showing_progress() as progress:
        leaks = find_leaks(opened, against, progress) if against else LeakAudit()
        labels = without_rejected(catalogue, audit_labels(Reader(opened).snapshot(), progress))
    found = Audit(images=filtered.count(catalogue), **vars(labels), **vars(leaks))
    if as_json:
        say_json(found.model_dump_json())
    else:
        _say_audit(found)
    if html:
        html.write_text(render(found, catalogue), encoding="utf-8")
        note(f"The report is in {html}.")


def _say_audit(found: "Audit") -> None:
    _say_part(
        counted(len(found.mislabelled), "mislabelled image"),
        ("Confidence", "Id", "Label", "Suggested", "File"),
        [(f"{it.confidence:.0%}", it.id, it.label, it.suggested, file_of(it)) for it in found.mislabelled],
    )
    _say_part(
        counted(len(found.outliers), "outlier"),
        ("Score", "Id", "Label", "File"),
        [(f"{it.score:.2f}", it.id, it.label, file_of(it)) for it in found.outliers],
    )
    _say_part(
        f"{counted(len(found.confused), 'pair')} of confused labels",
        ("Images", "Share", "Label", "And"),
        [(it.images, f"{it.share:.0%}", *it.labels) for it in found.confused],
    )
    if found.compared is not None:
        _say_part(
            f"{counted(len(found.leaks), 'leak')} in {counted(found.compared, 'file')}",
            ("Score", "File", "Id", "In the collection"),
            [(f"{it.score:.3f}", it.query, it.image.id, file_of(it.image)) for it in found.leaks],
        )
    for line in *found.notes, *(f"Not read: {it.path}: {it.reason}" for it in found.failed):
        say(line)


def _say_part(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    say(f"{title}{':' if rows else '.'}")
    if rows:
        say_table(headings, rows)
        say()
