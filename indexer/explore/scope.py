"""The images that an overview is to cover."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.catalogue.catalogue import Catalogue
from indexer.filters.filters import Filters
from indexer.filters.masks import Masks
from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip.index import TEXT
from models.arrays import Ints

# SigLIP is used once its pass has reached this share of the pictures. The rest then wait for it.
LEAST_PASSED = 0.9


@dataclass(frozen=True)
class Scope:
    """The (N,) `image_ids` that pass the filters, and the `frame_ids` of their first frames, which copies share."""

    filters: Filters
    image_ids: Ints
    frame_ids: Ints
    with_siglip: bool
    ready: Ints
    """The distinct frames that have their vectors, in order."""

    @classmethod
    def of(cls, catalogue: Catalogue, masks: Masks, filters: Filters) -> Self:
        with catalogue.reading():
            image_ids, frame_ids = masks.columns(filters, "file_id", "frame_id")
            last_passed = TEXT.last_stored(catalogue) if SIGLIP.is_on(catalogue) else 0
        distinct = np.flatnonzero(np.bincount(frame_ids))
        passed = distinct[distinct <= last_passed]
        with_siglip = len(passed) >= max(LEAST_PASSED * len(distinct), 1)
        return cls(filters, image_ids, frame_ids, with_siglip, passed if with_siglip else distinct)
