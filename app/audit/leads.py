"""What an audit finds and what is proposed, in one form for people to review."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from app.answers.engine import Engine
from app.audit.labels import audit_labels
from app.audit.proposals import each_label_proposal, each_place_proposal
from app.schemas import Suggestion
from indexer.audit.rejection_store import Topic
from indexer.catalogue import proposed
from indexer.catalogue.collection import Collection
from indexer.errors import Conflict
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes.reader import Reader
from indexer.progress import Progress

# One audit serves two topics.
Source = Literal["audit", "labels", "places"]
SOURCES: dict[Topic, Source] = {
    "mislabelled": "audit",
    "outliers": "audit",
    "labels": "labels",
    "places": "places",
}

NO_PLACES = "No image has a place, so there is nothing to propose one from."


@dataclass(frozen=True)
class Lead:
    """A finding about one image. It stands while the image `has` that label or, for a place, has none."""

    topic: Topic
    image_id: int
    has: str | None
    suggestion: Suggestion


def leads(collection: Collection, source: Source, progress: Progress) -> Iterator[Lead | str]:
    """The findings as they come, mixed with notes on what could not be judged."""
    try:
        yield from {"audit": _audit, "labels": _labels, "places": _places}[source](collection, progress)
    except Conflict as lack:
        yield str(lack)


def _audit(collection: Collection, progress: Progress) -> Iterator[Lead | str]:
    found = audit_labels(Reader(collection).snapshot(), progress)
    for wrong in found.mislabelled:
        suggestion = Suggestion(claim=wrong.claim, confidence=wrong.confidence, label=wrong.suggested)
        yield Lead("mislabelled", wrong.id, wrong.label, suggestion)
    for odd in found.outliers:
        yield Lead("outliers", odd.id, odd.label, Suggestion(claim=odd.claim, confidence=odd.score))
    for pair in found.confused:
        yield f"Often confused: {' and '.join(pair.labels)}, in {pair.share:.0%} of their images."
    yield from found.notes


def _labels(collection: Collection, progress: Progress) -> Iterator[Lead | str]:
    if not len(proposed.ids_without(collection.catalogue, "label")):
        yield "Every image has a label."
        return
    for it in each_label_proposal(Engine(collection), progress):
        yield Lead(
            "labels", it.id, None, Suggestion(claim=it.claim, confidence=it.confidence, label=it.suggested)
        )


def _places(collection: Collection, progress: Progress) -> Iterator[Lead | str]:
    if not len(proposed.ids_without(collection.catalogue, "location")):
        yield "Every image has a place."
        return
    engine = Engine(collection)
    if not (engine.text.knows_the_world or filtered.any_match(collection.catalogue, Filters(located=True))):
        raise Conflict(NO_PLACES)
    for it in each_place_proposal(engine, progress):
        suggestion = Suggestion(
            claim=it.claim,
            confidence=it.confidence,
            estimate=it.suggested,
            evidence=it.evidence,
            witness_id=it.witness_id,
        )
        yield Lead("places", it.id, None, suggestion)
