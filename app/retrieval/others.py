"""Leaving an image out of what is said about it."""

from app.retrieval.query import Query
from indexer.catalogue import records
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes.snapshot import Snapshot
from models.arrays import Mask


def others(snapshot: Snapshot, query: Query, filters: Filters) -> Mask:
    """The frames that pass, but for the query's own: its label or place is no evidence for itself."""
    allowed = snapshot.mask(filters)
    if query.own_id is None:
        return allowed
    first = records.by_id(snapshot.catalogue, query.own_id).frame_id
    # If it does not pass and its frame does, that is for a copy's sake, and a copy is good evidence.
    if all(it.id != query.own_id for it in filtered.by_frame_ids(snapshot.catalogue, [first], filters)):
        return allowed
    allowed = allowed.copy()
    allowed[[it for it in records.sibling_frame_ids(snapshot.catalogue, [first]) if it < len(allowed)]] = (
        False
    )
    return allowed
