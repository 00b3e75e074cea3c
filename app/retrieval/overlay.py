"""Finding the watermark, bar or frame that a query shares with pictures that are otherwise unrelated to it."""

from functools import partial

from app.retrieval.pairing import Gallery, Pairing
from app.retrieval.query import Probe
from app.stages import timed
from indexer.indexes.segment import Hits
from indexer.indexes.snapshot import Snapshot
from models.arrays import Ints, Mask
from models.features.keypoints import Keypoints
from models.matching.evidence import WORDS_BY_CHANCE
from models.matching.overlap import Shared

# The best frames by words are checked for an overlay so many at a time, and at most so many in all.
CHECKED_AT_ONCE, MOST_CHECKED = 6, 24
# A word score so many times chance is strong.
STRONG_WORDS = 2


def strongest(by_words: Hits) -> Ints:
    return by_words.frame_ids[by_words.scores > STRONG_WORDS * WORDS_BY_CHANCE]


def pairing_by_looks(snapshot: Snapshot, probe: Probe) -> Pairing:
    """A pairing without keypoints, which therefore sees no overlay."""
    return Pairing(probe.layout(with_keypoints=False), Gallery.of_catalogue(snapshot.catalogue))


def pairing_beyond_overlay(snapshot: Snapshot, probe: Probe, allowed: Mask) -> Pairing:
    """The probe's pairing with the collection. The first call hides its overlay, if it has one."""
    if probe.pairing is None:
        pairing = Pairing(probe.layout(), Gallery.of_catalogue(snapshot.catalogue))
        hits = by_words(snapshot, probe, probe.keypoints(), allowed, MOST_CHECKED)
        if _hide_overlay(pairing, hits):
            probe.by_words.forget()
        probe.pairing = pairing
    return probe.pairing


@timed("words")
def by_words(snapshot: Snapshot, probe: Probe, keypoints: Keypoints, allowed: Mask, count: int) -> Hits:
    return probe.by_words.best(snapshot, partial(snapshot.by_words, keypoints), allowed, count)


@timed("geometry")
def _hide_overlay(pairing: Pairing, hits: Hits) -> bool:
    """Hide the query's overlay, and say whether it has one.

    An overlay brings its pictures to the top of a search by words, behind only the query's own copies.
    """
    strong = len(strongest(hits))
    for end in range(CHECKED_AT_ONCE, len(hits.frame_ids) + CHECKED_AT_ONCE, CHECKED_AT_ONCE):
        shared = [it.shared for it in pairing.unmasked(hits.frame_ids[: min(end, strong)]).values()]
        if Shared.THING not in shared:  # an overlay that every picture has counts for little as words
            shared = [it.shared for it in pairing.unmasked(hits.frame_ids[:end]).values()]
        if Shared.OVERLAY in shared:
            return pairing.hide_recurring(hits.frame_ids[: end + CHECKED_AT_ONCE])
        if shared.count(Shared.THING) < end:
            break
    return False
