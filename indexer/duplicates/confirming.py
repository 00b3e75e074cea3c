"""Settling, on their originals, the pairs whose thumbnails agree."""

import time
from functools import lru_cache

from indexer.catalogue.collection import Collection
from indexer.catalogue.originals import path_of
from indexer.duplicates import store as stills
from indexer.duplicates.checking import COMMIT_EVERY_S, Still, read_still
from indexer.duplicates.originals import OutOfReach, open_original
from indexer.duplicates.pair_store import CopySearch
from indexer.duplicates.presence import on_disk
from indexer.progress import Progress
from models.duplicates.copies import Original, compare
from models.duplicates.likeness import Likeness
from models.duplicates.placement import Placement
from models.duplicates.thumbnails import place

# The pairs that one picture may be in through its copies' copies. One with more may get several groups.
MOST_COMPARED = 32
# Originals that stay decoded, at up to 64 MB each, since neighbouring pairs share them.
KEPT_OPEN = 4


def confirm_pairs(collection: Collection, search: CopySearch, deadline: float, progress: Progress) -> bool:
    """At least one pair, and then until `deadline`. Returns whether all that are within reach are settled."""
    judge, done, committed_at = _Judge(collection, search), 0, time.monotonic()
    pair = search.next_unsettled(0)
    while pair and (not done or time.monotonic() < deadline):
        number, first, second = pair
        try:
            likeness = judge.likeness(first, second)
        except OutOfReach:
            pass  # it waits for a later call
        else:
            done += 1
            search.settle(number, likeness)
            if likeness:
                _suspect_their_copies(search, first, second)
        pair = search.next_unsettled(number)
        if time.monotonic() - committed_at >= COMMIT_EVERY_S:
            search.commit()
            committed_at = time.monotonic()
            progress("Comparing originals", done, done + search.count_unsettled())
    search.commit()
    return pair is None


def _suspect_their_copies(search: CopySearch, first: str, second: str) -> None:
    """A copy's copies are likely to be copies too, but none is taken on trust."""
    for one, other in ((first, second), (second, first)):
        further = [
            content for content, change in search.changes_of(other).items() if change and content != one
        ]
        for content in further[: max(0, MOST_COMPARED - search.count_pairs(one))]:
            search.suspect(one, content)


class _Judge:
    def __init__(self, collection: Collection, search: CopySearch) -> None:
        self._collection, self._search = collection, search
        self._original = lru_cache(KEPT_OPEN)(self._open)

    def likeness(self, *contents: str) -> Likeness | None:
        catalogue = self._collection.catalogue
        if not all(on_disk(self._collection, stills.suspects(catalogue, [it])) for it in contents):
            raise OutOfReach
        a, b = (read_still(catalogue, stills.frame_id_of(catalogue, it)) for it in contents)
        if not a or not b:
            raise OutOfReach
        if placement := place(a.thumbnail, b.thumbnail):
            return self._compare(a, b, placement)
        placement = place(
            b.thumbnail, a.thumbnail
        )  # keypoints match a little differently the other way round
        found = self._compare(b, a, placement) if placement else None
        return found and found.swapped()

    def _compare(self, a: Still, b: Still, placement: Placement) -> Likeness | None:
        first, second = (self._original(it.content, it.width, it.height) for it in (a, b))
        return compare(first, second, placement) if first and second else None

    def _open(self, content: str, width: int, height: int) -> Original | None:
        for file in stills.suspects(self._collection.catalogue, [content]):
            try:
                opened = open_original(path_of(self._collection, file), content, width, height)
            except OutOfReach:
                continue
            if opened and opened.asset:
                self._search.note_asset(content, opened.asset)
            return opened.original if opened else None
        raise OutOfReach
