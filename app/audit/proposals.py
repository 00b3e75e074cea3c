"""Labels and places for the collection's own images that have none, from their stored encodings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import PurePath
from typing import Generic, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from app.answers.bulk import answer_each_own
from app.answers.derivations import DERIVATIONS, refresh
from app.answers.engine import Engine
from app.geo.geocode import estimate_of
from app.retrieval.query import Query
from app.schemas import Estimate, Image
from indexer.audit import rejection_store
from indexer.catalogue import proposed, records
from indexer.catalogue.collection import Collection
from indexer.catalogue.proposed import Gap
from indexer.catalogue.records import Record
from indexer.description import Description
from indexer.filters.filters import Filters
from indexer.indexes.reader import Reader
from indexer.indexes.snapshot import Snapshot
from indexer.progress import Progress, no_progress
from indexer.threads import usable_cores
from models.arrays import Ints, Mask
from models.geo.location_trust import Circle
from models.geo.location_vote import TOWN_KM
from models.geo.timeline import Geotag, GeotagLog, Stamp
from models.location import Location
from models.sphere import kilometres, to_vectors

T = TypeVar("T")

# Under this confidence there is no proposal: it would more likely be wrong than right.
PROPOSED_FROM = 0.5
# The moments of a video, or the pages of a document, that are asked about. Each costs as much as a photo.
MOST_FRAMES = 4


class LabelProposal(Image):
    suggested: str
    confidence: float
    accepted: bool = False

    @property
    def description(self) -> Description:
        return Description(self.suggested)

    @property
    def claim(self) -> str:
        """The name under which a rejection of it is stored."""
        return self.suggested

    @property
    def grounds(self) -> dict[str, str]:
        """Its confidence and evidence, as metadata for a manifest."""
        return {"label_confidence": f"{self.confidence:g}", proposed.evidence_key("label"): "looks"}


class PlaceProposal(Image):
    suggested: Estimate
    confidence: float = Field(description="The estimate's.")
    by: Literal["looks", "time"] = Field(description="`time`: a geotagged photo was taken minutes from it.")
    evidence: str = Field(description="The same in plain words.")
    witness_id: int | None = Field(description="The geotagged image that speaks for it most.")
    accepted: bool = False

    @property
    def description(self) -> Description:
        return Description(location=Location(self.suggested.lat, self.suggested.lon))

    @property
    def claim(self) -> str:
        """The name under which a rejection is stored: the place to 10 km, as the estimate may shift."""
        return f"{self.suggested.lat:.1f},{self.suggested.lon:.1f}"

    @property
    def grounds(self) -> dict[str, str]:
        """Its confidence and evidence, as metadata for a manifest."""
        return {
            "location_confidence": f"{self.confidence:g}",
            "location_radius_km": f"{self.suggested.radius_km:g}",
            proposed.evidence_key("location"): self.evidence,
        }


Proposal = TypeVar("Proposal", LabelProposal, PlaceProposal)


class LabelProposals(BaseModel):
    proposals: list[LabelProposal] = Field(
        description="Likeliest first. An image that fits nothing has none."
    )
    asked: int = Field(description="The images without a label.")


class PlaceProposals(BaseModel):
    proposals: list[PlaceProposal] = Field(
        description="Likeliest first. An image that fits nothing has none."
    )
    asked: int = Field(description="The images without a location.")


def label_proposals(engine: Engine, progress: Progress = no_progress) -> LabelProposals:
    catalogue = engine.collection.catalogue
    found = _ranked(each_label_proposal(engine, progress), rejection_store.of(catalogue, "labels"))
    return LabelProposals(proposals=found, asked=len(proposed.ids_without(catalogue, "label")))


def place_proposals(engine: Engine, progress: Progress = no_progress) -> PlaceProposals:
    catalogue = engine.collection.catalogue
    found = _ranked(each_place_proposal(engine, progress), rejection_store.of(catalogue, "places"))
    return PlaceProposals(proposals=found, asked=len(proposed.ids_without(catalogue, "location")))


def each_label_proposal(engine: Engine, progress: Progress) -> Iterator[LabelProposal]:
    return _for_each_gap(engine, "label", _Proposer(_label_proposer), progress)


def each_place_proposal(engine: Engine, progress: Progress) -> Iterator[PlaceProposal]:
    return _for_each_gap(engine, "location", _Proposer(_place_proposer), progress)


def _label_proposer(engine: Engine) -> Callable[[Record], LabelProposal | None]:
    engine = _without_proposals(engine, "label")

    def propose(record: Record) -> LabelProposal | None:
        queries, chances = _queries(engine, record), dict[str, float]()
        for query in queries:
            for it in engine.classify(query).predictions:
                chances[it.label] = chances.get(it.label, 0) + it.probability / len(queries)
        label = max(chances, key=chances.__getitem__, default="")
        if chances.get(label, 0) < PROPOSED_FROM:
            return None
        return LabelProposal.of(record, suggested=label, confidence=round(chances[label], 4))

    return propose


def _place_proposer(engine: Engine) -> Callable[[Record], PlaceProposal | None]:
    engine = _without_proposals(engine, "location")
    log = GeotagLog(
        [
            Geotag(image_id, stamp, to_vectors(np.array(degrees)))
            for image_id, taken_at, camera, *degrees in proposed.timed_places(engine.collection.catalogue)
            if (stamp := Stamp.of(taken_at, camera))
        ]
    )

    def propose(record: Record) -> PlaceProposal | None:
        rivals = [_by_looks(engine, record, query) for query in _queries(engine, record)]
        return _likeliest([it for it in (_by_time(engine, log, record), *rivals) if it])

    return propose


def accept(
    collection: Collection, gap: Gap, proposals: Sequence[LabelProposal | PlaceProposal], confidence: float
) -> None:
    """Store the proposals with at least this confidence as corrections, and mark them `accepted`."""
    chosen = ((it.id, it.description) for it in proposals if it.confidence >= confidence)
    accepted = proposed.accept(collection.catalogue, gap, chosen)
    for proposal in proposals:
        proposal.accepted = proposal.id in accepted
    if accepted:
        refresh(collection, usable_cores())


def _ranked(proposals: Iterable[Proposal], rejected: set[tuple[int, str]]) -> list[Proposal]:
    wanted = (it for it in proposals if (it.id, it.claim) not in rejected)
    return sorted(wanted, key=lambda it: (-it.confidence, it.id))


@dataclass
class _Proposer(Generic[T]):
    """Proposes for one image after another, calling `prepare` once for each engine that it is given."""

    prepare: Callable[[Engine], Callable[[Record], T | None]]
    _prepared: tuple[Engine, Callable[[Record], T | None]] | None = None

    def __call__(self, engine: Engine, record: Record) -> T | None:
        if self._prepared is None or self._prepared[0] is not engine:
            self._prepared = engine, self.prepare(engine)
        return self._prepared[1](record)


def _for_each_gap(engine: Engine, gap: Gap, proposer: _Proposer[T], progress: Progress) -> Iterator[T]:
    image_ids = proposed.ids_without(engine.collection.catalogue, gap).tolist()
    for done, proposal in enumerate(answer_each_own(engine, proposer, image_ids), 1):
        progress("Proposing", done, len(image_ids))
        if proposal:
            yield proposal


def _queries(engine: Engine, record: Record) -> list[Query]:
    count = len(records.sibling_frame_ids(engine.collection.catalogue, [record.frame_id]))
    frames = {count * (2 * part + 1) // (2 * MOST_FRAMES) for part in range(MOST_FRAMES)}
    return [engine.recall(record.id, frame) for frame in sorted(frames)]


def _by_looks(engine: Engine, record: Record, query: Query) -> PlaceProposal | None:
    found = engine.geocode(query, rescore=False)
    if found.estimate is None:
        return None
    witness = found.evidence[0] if found.evidence else None
    return PlaceProposal.of(
        record,
        suggested=found.estimate,
        confidence=found.estimate.confidence,
        by="looks",
        evidence=f"looks like {PurePath(witness.path or '').name}" if witness else "looks like the area",
        witness_id=witness and witness.id,
    )


def _by_time(engine: Engine, log: GeotagLog, record: Record) -> PlaceProposal | None:
    stamp = Stamp.of(record.taken_at, record.metadata.get("camera"))
    witness = log.witness(stamp) if stamp else None
    if witness is None:
        return None
    other = Image.of(records.by_id(engine.collection.catalogue, witness.geotag.image_id))
    confidence = round(log.confidence(witness), 4)
    estimate = estimate_of(Circle(witness.geotag.place, round(witness.radius_km, 2), confidence))
    when = f"{abs(witness.minutes):.0f} min {'before' if witness.minutes > 0 else 'after'}"
    evidence = (
        f"taken {when} {PurePath(other.path or '').name}" + ", by the same camera" * witness.same_camera
    )
    return PlaceProposal.of(
        record, suggested=estimate, confidence=confidence, by="time", evidence=evidence, witness_id=other.id
    )


def _likeliest(rivals: list[PlaceProposal]) -> PlaceProposal | None:
    """The likeliest proposal no wider than a town, less sure if a rival of any width lies elsewhere."""
    narrow = (it for it in rivals if it.suggested.radius_km <= TOWN_KM)
    best = max(narrow, key=lambda it: it.confidence, default=None)
    if best is None:
        return None
    against = max((it.confidence for it in rivals if _are_apart(it.suggested, best.suggested)), default=0)
    confidence = best.confidence * (1 - against) / max(1 - best.confidence * against, 1e-9)
    best.confidence = best.suggested.confidence = round(confidence, 4)
    return best if confidence >= PROPOSED_FROM else None


def _are_apart(a: Estimate, b: Estimate) -> bool:
    return bool(
        kilometres(*to_vectors(np.array([[a.lat, a.lon], [b.lat, b.lon]]))) > a.radius_km + b.radius_km
    )


def _without_proposals(engine: Engine, gap: Gap) -> Engine:
    """An engine in which accepted proposals have no vote, so that mistakes cannot spread from run to run."""
    excluded = proposed.frame_ids(engine.collection.catalogue, gap)
    if len(excluded):
        engine = copy(engine)
        engine.reader = _ExcludingReader(engine.collection, excluded)
    return engine


@dataclass(frozen=True, kw_only=True)
class _ExcludingSnapshot(Snapshot):
    excluded: Ints

    def mask(self, filters: Filters) -> Mask:
        allowed = super().mask(filters).copy()
        allowed[self.excluded] = False
        return allowed


class _ExcludingReader(Reader):
    def __init__(self, collection: Collection, excluded: Ints) -> None:
        super().__init__(collection, DERIVATIONS)
        self._excluded = excluded

    def snapshot(self) -> Snapshot:
        return _ExcludingSnapshot(**vars(super().snapshot()), excluded=self._excluded)
