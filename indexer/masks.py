"""Filters as masks over frames, kept up to date without reading a large catalogue again."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, replace

import numpy as np

from indexer import records
from indexer.catalogue import Catalogue
from indexer.records import EVERYTHING, Filters
from models.arrays import Ints, Mask, integers

# Recent filters whose masks are kept, at a byte a frame each.
KEPT = 32


@dataclass(frozen=True)
class _Pairs:
    """(N,) present `files`, each beside one of its (N,) `frames`, as of a `revision`."""

    revision: int
    files: Ints
    frames: Ints


class Masks:
    """Threads may share one. After a write, only the frames that it changed are looked at again."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._lock = threading.Lock()
        self._kept: OrderedDict[Filters, tuple[int, Mask]] = OrderedDict()
        self._pairs: _Pairs | None = None

    def get(self, filters: Filters, revision: int, last_frame: int) -> Mask:
        with self._lock:
            since, old = self._kept.get(filters, (None, np.zeros(0, bool)))
        mask = old
        if since is None or since < revision:
            mask = np.zeros(max(last_frame + 1, len(old)), bool)
            mask[: len(old)] = old
            with self._catalogue.reading():
                if since is None:
                    _set(mask, self._matching(filters), True)
                else:
                    _set(mask, self._changed(since), False)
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
        pairs = self._current_pairs()
        passes = np.ones(len(pairs.files), bool)
        if (wanted := replace(filters, outside_groups=None)) != EVERYTHING:
            passes &= _among(pairs.files, integers(records.files_matching(self._catalogue, wanted)))
        if filters.outside_groups:
            passes &= ~_among(
                pairs.files, integers(records.files_in_groups(self._catalogue, *filters.outside_groups))
            )
        return pairs.frames[passes]

    def _current_pairs(self) -> _Pairs:
        catalogue, old = self._catalogue, self._pairs
        revision = catalogue.value("SELECT max(revision) FROM changes") or 0
        if old and old.revision >= revision:  # if newer, the next revision's changes put the mask right
            return old
        files, frames = map(
            integers, records.files_and_frames(catalogue, EVERYTHING, old.revision if old else None)
        )
        if old:
            kept = ~_among(old.frames, self._changed(old.revision))
            files, frames = np.append(old.files[kept], files), np.append(old.frames[kept], frames)
        self._pairs = pairs = _Pairs(revision, files, frames)
        return pairs

    def _changed(self, since: int) -> Ints:
        sql = "SELECT group_concat(frame) FROM changes WHERE revision > ?"
        return integers(self._catalogue.value(sql, [since]))


def _among(ids: Ints, chosen: Ints) -> Mask:
    table = np.zeros(ids.max(initial=0) + 1, bool)
    _set(table, chosen, True)
    return table[ids]


def _set(mask: Mask, ids: Ints, value: bool) -> None:
    """Frames newer than a mask are left for the next revision, whose changes will name them."""
    mask[ids[ids < len(mask)]] = value
