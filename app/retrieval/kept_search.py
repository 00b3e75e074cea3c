"""A picture's search of one index, kept so that its later pools, its class and its place need no other."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from indexer.indexes.segment import Hits, rows_of
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Ints, Mask


@dataclass
class KeptSearch:
    """The best `depth` hits of the latest search, which also answer a narrower one that allows enough of them."""

    depth: int
    _earlier: tuple[Snapshot, Mask, Hits] | None = None

    def best(
        self, snapshot: Snapshot, search: Callable[[Mask, int], Hits], allowed: Mask, count: int
    ) -> Hits:
        """Just what `search(allowed, count)` gives, for a `count` of up to the depth."""
        if self._earlier:
            searched, covered, hits = self._earlier
            if searched is snapshot and (allowed <= covered).all():
                found = _among(hits, allowed, count)
                if len(found.frame_ids) == count or len(hits.frame_ids) < self.depth:
                    return found
        hits = search(allowed, self.depth)
        self._earlier = snapshot, allowed, hits
        return _among(hits, allowed, count)

    def scores_of(self, frame_ids: Ints) -> Floats:
        """The scores of sorted frames: zero for those that the latest search did not keep."""
        scores = np.zeros(len(frame_ids))
        if self._earlier:
            hits = self._earlier[2]
            rows = rows_of(frame_ids, hits.frame_ids)
            scores[rows[rows >= 0]] = hits.scores[rows >= 0]
        return scores

    def forget(self) -> None:
        self._earlier = None


def _among(hits: Hits, allowed: Mask, count: int) -> Hits:
    kept = allowed[hits.frame_ids]
    return Hits(hits.frame_ids[kept][:count], hits.scores[kept][:count])
