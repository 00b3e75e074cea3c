"""The images that pass a filter, to be paged through and counted by month."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.arrays import Ints

Order = Literal["id", "taken_at", "-taken_at"]

_MONTH = 10**8
_LATEST = 10**14


@dataclass(frozen=True)
class Selection:
    """(N,) image `ids` in no order, and when each was `taken`, as the number YYYYMMDDhhmmss or zero."""

    ids: Ints
    taken: Ints

    def page(self, order: Order, count: int, offset: int = 0, after: int = 0) -> list[int] | None:
        """A page of ids, or None if the image `after` is gone. Undated images come last, and ties go by id."""
        ids, keys = self.ids, self._keys(order)
        if after:
            own = [after] if order == "id" else keys[ids == after]
            if not len(own):
                return None
            later = (keys > own[0]) | (keys == own[0]) & (ids > after)
            ids, keys = ids[later], keys[later]
        if (end := offset + count) < len(ids):  # only the first so many need sorting
            last_key = np.partition(keys, end)[end]
            tied = ids[keys == last_key]
            last_id = np.partition(tied, nth := min(end, len(tied) - 1))[nth]
            early = (keys < last_key) | (keys == last_key) & (ids <= last_id)
            ids, keys = ids[early], keys[early]
        chosen: list[int] = ids[np.lexsort((ids, keys))[offset:end]].tolist()
        return chosen

    def offset_of(self, image_id: int, order: Order) -> int | None:
        """How many come before an image. None if it is not among them."""
        keys = self._keys(order)
        if not len(own := keys[self.ids == image_id]):
            return None
        return int(np.count_nonzero((keys < own[0]) | (keys == own[0]) & (self.ids < image_id)))

    def months(self) -> dict[str, int]:
        """The images of each YYYY-MM that has any, in order."""
        counts = np.bincount(self.taken // _MONTH)
        return {
            f"{it // 100:04}-{it % 100:02}": int(counts[it]) for it in np.flatnonzero(counts).tolist() if it
        }

    def _keys(self, order: Order) -> Ints:
        if order == "id":
            return self.ids
        return _LATEST - self.taken if order == "-taken_at" else np.where(self.taken, self.taken, _LATEST)
