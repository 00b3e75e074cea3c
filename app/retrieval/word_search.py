"""A picture's search by visual words, kept so that its later pools, its class and its place need no other."""

from dataclasses import dataclass

from indexer.indexes.segment import Hits
from indexer.indexes.snapshot import Snapshot
from models.arrays import Mask
from models.features.keypoints import Keypoints

# Hits kept. A narrower search is answered from them if it allows enough of them.
DEPTH = 1000


@dataclass
class WordSearch:
    """For one picture's keypoints."""

    _earlier: tuple[Snapshot, Mask, Hits] | None = None

    def best(self, snapshot: Snapshot, keypoints: Keypoints, allowed: Mask, count: int) -> Hits:
        """Just what `snapshot.by_words` gives, for a `count` of up to DEPTH."""
        if self._earlier:
            searched, covered, hits = self._earlier
            if searched is snapshot and (allowed <= covered).all():
                found = _among(hits, allowed, count)
                if len(found.frame_ids) == count or len(hits.frame_ids) < DEPTH:
                    return found
        hits = snapshot.by_words(keypoints, allowed, DEPTH)
        self._earlier = snapshot, allowed, hits
        return _among(hits, allowed, count)


def _among(hits: Hits, allowed: Mask, count: int) -> Hits:
    kept = allowed[hits.frame_ids]
    return Hits(hits.frame_ids[kept][:count], hits.scores[kept][:count])
