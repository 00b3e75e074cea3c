"""Filters as masks over frames, kept up to date without reading a large catalogue again."""

import threading
from collections import OrderedDict
from dataclasses import replace

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.filters import store as filtered
from indexer.filters.conditions import Condition
from indexer.filters.filters import Filters
from indexer.filters.pairs import Pairs
from indexer.filters.selection import Selection
from models.arrays import Ints, Mask, integers

# Recent filters whose masks are kept, at a byte a frame each.
KEPT = 32


class Masks:
    """A cache of each recent filter's mask. After a write, only the changed frames are tested again. Thread-safe."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._lock = threading.Lock()
        self._kept: OrderedDict[Condition, tuple[int, Mask]] = OrderedDict()
        self._pairs: Pairs | None = None

    def begin_from(self, saved: Pairs | None) -> None:
        if saved:
            self._pairs = replace(self._pairs or saved, common=saved.common)

    def get(self, filters: Filters, revision: int, last_frame_id: int) -> Mask:
        condition = filters.condition(self._catalogue)
        with self._lock:
            since, old = self._kept.get(condition, (None, np.zeros(0, bool)))
        mask = old
        if since is None or since < revision:
            mask = np.zeros(max(last_frame_id + 1, len(old)), bool)
            mask[: len(old)] = old
            with self._catalogue.reading():
                if since is None:
                    pairs = self._current_pairs()
                    _set(mask, pairs.columns["frame_id"][pairs.passing(self._catalogue, condition)], True)
                else:
                    _set(mask, contents.changed_frame_ids(self._catalogue, since), False)
                    _set(mask, integers(filtered.pairs(self._catalogue, (), condition, since)[1]), True)
            since = revision
        with self._lock:
            self._kept[condition] = since, mask
            self._kept.move_to_end(condition)
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        return mask

    def selection(self, filters: Filters) -> Selection:
        """The images that pass. Call it within a transaction."""
        return Selection(*self.columns(filters, "file_id", "taken"))

    def columns(self, filters: Filters, *names: str) -> list[Ints]:
        """Columns of `Pairs`, for the first frame of each image that passes. Call it within a transaction."""
        pairs = self._current_pairs()
        rows = pairs.passing(self._catalogue, filters.condition(self._catalogue)) & (
            pairs.columns["frame"] == 0
        )
        return [pairs.columns[name][rows] for name in names]

    def _current_pairs(self) -> Pairs:
        self._pairs = pairs = Pairs.current(self._catalogue, self._pairs)
        return pairs


def _set(mask: Mask, ids: Ints, value: bool) -> None:
    """Set some frames of a mask. Those beyond its end are set at the next revision, whose changes list them."""
    mask[ids[ids < len(mask)]] = value
