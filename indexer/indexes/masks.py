"""Filters as masks over frames, kept up to date without reading a large catalogue again."""

import threading
from collections import OrderedDict
from dataclasses import replace

import numpy as np

from indexer.indexes.pairs import Pairs
from indexer.store import contents, records
from indexer.store.catalogue import Catalogue
from indexer.store.records import EVERYTHING, Filters
from models.arrays import Ints, Mask, among, integers

# Recent filters whose masks are kept, at a byte a frame each.
KEPT = 32


class Masks:
    """Threads may share one. After a write, only the frames that it changed are looked at again."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._lock = threading.Lock()
        self._kept: OrderedDict[Filters, tuple[int, Mask]] = OrderedDict()
        self._pairs: Pairs | None = None

    def begin_from(self, saved: Pairs | None) -> None:
        self._pairs = self._pairs or saved

    def get(self, filters: Filters, revision: int, last_frame_id: int) -> Mask:
        with self._lock:
            since, old = self._kept.get(filters, (None, np.zeros(0, bool)))
        mask = old
        if since is None or since < revision:
            mask = np.zeros(max(last_frame_id + 1, len(old)), bool)
            mask[: len(old)] = old
            with self._catalogue.reading():
                if since is None:
                    _set(mask, self._matching(filters), True)
                else:
                    _set(mask, contents.changed_frame_ids(self._catalogue, since), False)
                    _set(mask, integers(records.files_and_frames(self._catalogue, filters, since)[1]), True)
            since = revision
        with self._lock:
            self._kept[filters] = since, mask
            self._kept.move_to_end(filters)
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        return mask

    def _matching(self, filters: Filters) -> Ints:
        """The catalogue's indexes name the files. Looking up each one's frames there would cost far more."""
        catalogue = self._catalogue
        self._pairs = pairs = Pairs.current(catalogue, self._pairs)
        passes = np.ones(len(pairs.files), bool)
        if (wanted := replace(filters, outside_groups=None)) != EVERYTHING:
            passes &= among(pairs.files, integers(records.files_matching(catalogue, wanted)))
        if filters.outside_groups:
            passes &= ~among(
                pairs.files, integers(records.files_in_groups(catalogue, *filters.outside_groups))
            )
        return pairs.frame_ids[passes]


def _set(mask: Mask, ids: Ints, value: bool) -> None:
    """Frames newer than a mask are left for the next revision, whose changes will name them."""
    mask[ids[ids < len(mask)]] = value
