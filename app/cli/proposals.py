"""`classify --unlabelled` and `geocode --unlocated`: filling the gaps of a collection."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.options import open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, file_of, note, say_json, say_table

if TYPE_CHECKING:
    from app.answers.engine import Engine
    from app.audit.proposals import LabelProposal, PlaceProposal
    from indexer.catalogue.proposed import Gap


def propose_labels(collection: Path | None, csv: Path | None, accept: float | None, as_json: bool) -> None:
    from app.audit.proposals import label_proposals

    engine = _open(collection, csv, accept)
    with showing_progress() as progress:
        found = label_proposals(engine, progress)
    _deliver(engine, "label", found.proposals, found.asked, csv, accept)
    if as_json:
        say_json(found.model_dump_json())
    elif not csv:
        say_table(
            ("Confidence", "Accepted", "Id", "Label", "File"),
            ((*_first_cells(it), it.suggested, file_of(it)) for it in found.proposals),
        )


def propose_places(collection: Path | None, csv: Path | None, accept: float | None, as_json: bool) -> None:
    from app.audit.proposals import place_proposals

    engine = _open(collection, csv, accept)
    with showing_progress() as progress:
        found = place_proposals(engine, progress)
    _deliver(engine, "location", found.proposals, found.asked, csv, accept)
    if as_json:
        say_json(found.model_dump_json())
    elif not csv:
        say_table(
            ("Confidence", "Accepted", "Id", "Location", "Within", "Place", "File", "Evidence"),
            (
                (
                    *_first_cells(it),
                    f"{it.suggested.lat:.5f},{it.suggested.lon:.5f}",
                    f"{it.suggested.radius_km:g} km",
                    it.suggested.place,
                    file_of(it),
                    it.evidence,
                )
                for it in found.proposals
            ),
        )


def _open(collection: Path | None, csv: Path | None, accept: float | None) -> "Engine":
    """What would spoil the result is refused before the work."""
    from app.answers.engine import Engine
    from indexer.audit.proposal_manifest import check_target

    opened = open_collection(collection)
    if csv:
        check_target(opened.catalogue, csv)
    if accept is not None:
        opened.catalogue.require_writable()
    return Engine(opened)


def _deliver(
    engine: "Engine",
    gap: "Gap",
    proposals: Sequence["LabelProposal | PlaceProposal"],
    asked: int,
    csv: Path | None,
    confidence: float | None,
) -> None:
    from app.audit.proposals import accept
    from indexer.audit.proposal_manifest import write_manifest

    note(f"{counted(len(proposals), 'proposal')} for {counted(asked, 'image')} without a {gap}.")
    if csv:
        rows = {it.id: replace(it.description, metadata=it.grounds) for it in proposals}
        written = write_manifest(engine.collection.catalogue, csv, gap, rows)
        note(f"Look over {csv}, then give it to `lookalike index FOLDER --manifest`.")
        if uploads := len(rows) - written:
            note(f"It leaves out {counted(uploads, 'upload')}, which only --accept can reach.")
    if confidence is not None:
        accept(engine.collection, gap, proposals, confidence)
        note(f"Accepted {sum(it.accepted for it in proposals):,} as corrections.")


def _first_cells(proposal: "LabelProposal | PlaceProposal") -> tuple[object, ...]:
    return f"{proposal.confidence:.0%}", "yes" if proposal.accepted else None, proposal.id
