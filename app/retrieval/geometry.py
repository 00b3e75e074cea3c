"""Which candidates are checked by geometry, with a second look for the copies that a first one misses."""

import numpy as np

from app.retrieval.scorer import Scorer
from indexer.indexes.segment import Hits
from models.arrays import Floats, Ints, largest
from models.matching.evidence import VERIFIED_FROM, WORDS_BY_CHANCE

# Candidates are checked so many at a time, at half a millisecond each.
TO_VERIFY = 6
# A word score so many times chance is checked, whatever the embedding says.
STRONG_WORDS = 2
# A picture that looks less like the query than this is checked only if its words speak for it.
WORTH_CHECKING = 0.9
# A much-photographed thing has many true matches. Each batch more confirms more of them, for 4 ms.
MOST_BATCHES = 4
# The pages that are checked in search of one. Words tell them apart poorly, and looks not at all.
MOST_PAGES = 60
# A mirror image keeps its embedding, so only the few neighbours nearer than this are checked for one.
MIRROR_COSINE = 0.8
MIRROR_CANDIDATES = 3
# A picture with this many inliers as it stands is no mirror image, however symmetrical.
BEYOND_DOUBT = 100


def strongest(by_words: Hits) -> Ints:
    return by_words.frame_ids[by_words.scores > STRONG_WORDS * WORDS_BY_CHANCE]


class Verifier:
    """Has the scorer check `budget` frames at a time."""

    def __init__(self, scorer: Scorer, budget: int) -> None:
        self._scorer, self._budget = scorer, budget

    def check(self, frame_ids: Ints) -> None:
        """The first of them, and further batches for as long as half of one is confirmed."""
        for start in range(0, MOST_BATCHES * self._budget, self._budget or 1):
            batch = frame_ids[start : start + self._budget]
            self._scorer.check(batch)
            if np.count_nonzero(self._scorer.inliers(batch) >= VERIFIED_FROM) < self._budget / 2:
                return

    def check_strongest(self, by_words: Hits) -> None:
        self.check(strongest(by_words))

    def check_likest(self, frame_ids: Ints, looks: Floats, most: int) -> None:
        likest = largest(looks, most)
        self.check(frame_ids[likest[looks[likest] >= (WORTH_CHECKING if self._scorer.has_compared else 0)]])

    def look_among_faint(self, by_words: Hits) -> None:
        """Glare or a steep angle leaves few words, but a match still tends to stand near the top.

        So does a boxed logo, which many pictures have.
        """
        if not 0 < len(self._scorer.verified) < self._budget / 2:
            self.check(by_words.frame_ids)

    def look_among_pages(self, frame_ids: Ints, word_scores: Floats) -> None:
        if self._budget and self._scorer.is_of_pages and not self._scorer.verified:
            self._scorer.check(frame_ids[largest(word_scores, MOST_PAGES)])

    def look_for_mirror_image(self, frame_ids: Ints, cosines: Floats) -> None:
        nearest = largest(cosines, min(MIRROR_CANDIDATES, self._budget))
        suspects = frame_ids[nearest[cosines[nearest] > MIRROR_COSINE]]
        self._scorer.check_mirrored(suspects[self._scorer.inliers(suspects) < BEYOND_DOUBT])
