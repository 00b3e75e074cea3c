"""Trying the geocoder on the collection's own pictures, to learn how far to trust it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from app.geo.locating import LOCATED, locate, places_of, rank_scenes
from app.retrieval.query import Probe
from indexer.catalogue import contents, records
from indexer.catalogue.catalogue import Counter
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece
from indexer.catalogue.records import Record
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes.reader import Reader
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip import store as siglip_store
from models.geo.location_trust import Calibration, Trial
from models.geo.location_vote import FINEST_KM
from models.sphere import kilometres

# Each costs a search. With fewer, the radius wavers more from one build to the next.
TRIALS = 240
# Pictures within this share of the collection's usual distance apart count as one outing.
LEFT_OUT_SHARE = 0.01
# Until this share of the locations has changed, the old trials still hold.
STALE_AFTER = 0.1


class Calibrating(Derivation[Calibration]):
    """Keeps the calibration up to date. The piece notes how many images were `located`."""

    kind = "calibration"
    depends_on = ("location_edits",)

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        return changes["location_edits"] >= max(1, STALE_AFTER * piece.notes.get("located", 0))

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        snapshot = Reader(builder.collection).snapshot()
        if calibration := calibrate(snapshot, builder.threads):
            return Piece(
                [builder.write(calibration)], {"located": filtered.count(snapshot.catalogue, LOCATED)}
            )
        return Piece()

    def load(self, loader: Loader, piece: Piece, before: Calibration | None) -> Calibration | None:
        return loader.read(piece.names[0], Calibration.load) if piece.names else None


CALIBRATION = Calibrating()


def calibrate(snapshot: Snapshot, threads: int = 1) -> Calibration | None:
    """Geocode some of the collection's own pictures, each left out in turn. None if there are too few.

    A new photo may or may not come from an outing that the collection has, so half the trials also leave out
    the picture's whole outing. A query is judged by the trials whose evidence was as strong as its own.
    """
    frame_ids = np.random.default_rng(0).permutation(np.flatnonzero(snapshot.mask(LOCATED)))
    sample = filtered.by_frame_ids(snapshot.catalogue, frame_ids[:TRIALS].tolist(), LOCATED)[:TRIALS]
    if len(sample) < 2:
        return None
    places = places_of(sample)
    outing_km = max(FINEST_KM, LEFT_OUT_SHARE * float(np.median(kilometres(places[:, None], places))))
    pairs = [
        (record, (0, outing_km)[(number + turn) % 2])
        for turn in (0, 1)
        for number, record in enumerate(sample)
    ]
    with ThreadPoolExecutor(threads) as pool:
        trials = [trial for trial in pool.map(lambda pair: _trial(snapshot, *pair), pairs[:TRIALS]) if trial]
    return Calibration.of(trials) if trials else None


def _trial(snapshot: Snapshot, record: Record, outing_km: float) -> Trial | None:
    """Geocode a picture, leaving out it and all within `outing_km` of it."""
    allowed = snapshot.mask(LOCATED).copy()
    allowed[records.sibling_frame_ids(snapshot.catalogue, [record.frame_id])] = False
    if outing_km and record.location:
        allowed &= ~snapshot.mask(Filters(near=(record.location, outing_km)))
    for _, encoding in contents.encodings(snapshot.catalogue, np.array([record.frame_id])):
        _, windows = siglip_store.read_windows(snapshot.catalogue, np.array([record.frame_id]))
        probe = Probe.of_encoding(encoding, record.width, record.height, next(iter(windows), None))
        if fix := locate(snapshot, rank_scenes(snapshot, [probe], allowed)):
            return Trial(places_of([record])[0], fix.vote.modes[0].place, fix.clues)
    return None
