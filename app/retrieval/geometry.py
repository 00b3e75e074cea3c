"""Checking candidates by geometry, with a second look for the copies that a first one misses."""

import numpy as np

from app.retrieval.query import Probe
from indexer.indexes.segment import Hits
from indexer.indexes.snapshot import Snapshot
from indexer.store import contents
from models.arrays import Floats, Ints, largest
from models.features.keypoints import Keypoints
from models.matching.evidence import VERIFIED_FROM, WORDS_BY_CHANCE
from models.matching.verification import Geometry, verify, verify_mirrored

# A word score so many times chance is checked, whatever the embedding says.
STRONG_WORDS = 2
# A much-photographed thing has many true matches. Each batch more confirms more of them, for 4 ms.
MOST_BATCHES = 4
# A mirror image keeps its embedding, so only the few neighbours nearer than this are checked for one.
MIRROR_COSINE = 0.8
MIRROR_CANDIDATES = 3
# A picture with this many inliers as it stands is no mirror image, however symmetrical.
BEYOND_DOUBT = 100


class Verifier:
    """Gathers what geometry says of one probe. It checks `budget` frames at a time."""

    def __init__(self, snapshot: Snapshot, probe: Probe, budget: int) -> None:
        self.budget = budget
        self._snapshot, self._probe = snapshot, probe
        self._found: dict[int, Geometry] = {}

    @property
    def verified(self) -> dict[int, Geometry]:
        return {frame_id: found for frame_id, found in self._found.items() if found.inliers >= VERIFIED_FROM}

    def inliers(self, frame_ids: Ints) -> Floats:
        return np.array([self._inliers(frame_id) for frame_id in frame_ids.tolist()], float)

    def check(self, frame_ids: Ints) -> None:
        """The first of them, and further batches for as long as a whole one is confirmed."""
        known = self._probe.geometries
        for start in range(0, MOST_BATCHES * self.budget, self.budget or 1):
            batch = frame_ids[start : start + self.budget].tolist()
            new = [frame_id for frame_id in batch if frame_id not in known]
            for frame_id, theirs in self._keypoints(np.array(new)).items():
                known[frame_id] = verify(self._probe.keypoints(), theirs)
            self._found |= {frame_id: found for frame_id in batch if (found := known.get(frame_id))}
            if not batch or min(map(self._inliers, batch)) < VERIFIED_FROM:
                return

    def check_strongest(self, by_words: Hits) -> None:
        self.check(by_words.frame_ids[by_words.scores > STRONG_WORDS * WORDS_BY_CHANCE])

    def look_among_faint(self, by_words: Hits) -> None:
        """Glare or a steep angle leaves few words, but a match still tends to stand near the top."""
        if not self.verified:
            self.check(by_words.frame_ids)

    def look_for_mirror_image(self, frame_ids: Ints, cosines: Floats) -> None:
        nearest = largest(cosines, min(MIRROR_CANDIDATES, self.budget))
        suspects = frame_ids[nearest[cosines[nearest] > MIRROR_COSINE]]
        for frame_id, theirs in self._keypoints(suspects[self.inliers(suspects) < BEYOND_DOUBT]).items():
            if found := as_mirror_image(self._probe.keypoints(), theirs, self._inliers(frame_id)):
                self._found[frame_id] = found

    def _keypoints(self, frame_ids: Ints) -> dict[int, Keypoints]:
        return contents.keypoints(self._snapshot.catalogue, frame_ids) if len(frame_ids) else {}

    def _inliers(self, frame_id: int) -> int:
        return self._found[frame_id].inliers if frame_id in self._found else 0


def as_mirror_image(a: Keypoints, b: Keypoints, plain_inliers: int) -> Geometry | None:
    """Only where it fits far better than the plain reading, since a façade is its own mirror image."""
    found = verify_mirrored(a, b)
    return found if found and found.inliers >= 2 * max(plain_inliers, VERIFIED_FROM) else None
