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
        return {frame: found for frame, found in self._found.items() if found.inliers >= VERIFIED_FROM}

    def inliers(self, frames: Ints) -> Floats:
        return np.array([self._inliers(frame) for frame in frames.tolist()], float)

    def check(self, frames: Ints) -> None:
        """The first of them, and further batches for as long as a whole one is confirmed."""
        known = self._probe.geometries
        for start in range(0, MOST_BATCHES * self.budget, self.budget or 1):
            batch = frames[start : start + self.budget].tolist()
            new = [frame for frame in batch if frame not in known]
            for frame, theirs in self._keypoints(np.array(new)).items():
                known[frame] = verify(self._probe.keypoints(), theirs)
            self._found |= {frame: found for frame in batch if (found := known.get(frame))}
            if not batch or min(map(self._inliers, batch)) < VERIFIED_FROM:
                return

    def check_strongest(self, by_words: Hits) -> None:
        self.check(by_words.frames[by_words.scores > STRONG_WORDS * WORDS_BY_CHANCE])

    def look_among_faint(self, by_words: Hits) -> None:
        """Glare or a steep angle leaves few words, but a match still tends to stand near the top."""
        if not self.verified:
            self.check(by_words.frames)

    def look_for_mirror_image(self, frames: Ints, cosines: Floats) -> None:
        nearest = largest(cosines, min(MIRROR_CANDIDATES, self.budget))
        suspects = frames[nearest[cosines[nearest] > MIRROR_COSINE]]
        for frame, theirs in self._keypoints(suspects[self.inliers(suspects) < BEYOND_DOUBT]).items():
            if found := as_mirror_image(self._probe.keypoints(), theirs, self._inliers(frame)):
                self._found[frame] = found

    def _keypoints(self, frames: Ints) -> dict[int, Keypoints]:
        return contents.keypoints(self._snapshot.catalogue, frames) if len(frames) else {}

    def _inliers(self, frame: int) -> int:
        return self._found[frame].inliers if frame in self._found else 0


def as_mirror_image(a: Keypoints, b: Keypoints, plain_inliers: int) -> Geometry | None:
    """Only where it fits far better than the plain reading, since a façade is its own mirror image."""
    found = verify_mirrored(a, b)
    return found if found and found.inliers >= 2 * max(plain_inliers, VERIFIED_FROM) else None
