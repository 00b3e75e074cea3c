"""Measuring one picture against others, each pair once, and without the overlay that they may share."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from models.arrays import Floats, Ints, Mask
from models.features import patches
from models.features.keypoints import Keypoints
from models.features.patches import Agreement, Patches
from models.matching.evidence import VERIFIED_FROM
from models.matching.layout import Layout
from models.matching.overlap import Overlap, Shared
from models.matching.verification import verify, verify_mirrored

# An overlay that so many pictures share is taken out of all the query's pairs, and not just of theirs.
RECURRING_FROM = 2
# With so many inliers beside an overlay, or patches so alike, a pair repays a second check.
PROMISING_INLIERS = 7
COPY_RESEMBLANCE = 0.45


@dataclass(frozen=True)
class Gallery:
    """The pictures to pair with, by number. Those deleted meanwhile are left out."""

    keypoints: Callable[[Ints], dict[int, Keypoints]]
    patches: Callable[[Ints], dict[int, Patches]]

    @classmethod
    def of_catalogue(cls, catalogue: Catalogue) -> Self:
        return cls(partial(contents.keypoints, catalogue), partial(contents.patches, catalogue))

    @classmethod
    def of_one(cls, keypoints: Keypoints, grid: Patches | None) -> Self:
        """A gallery of one picture, which is number 0."""
        return cls(lambda _: {0: keypoints}, lambda _: {0: grid} if grid else {})


class Pairing:
    """One picture's measurements against a gallery's, each made once.

    `whole` is the picture, and `own` what is left of it once a recurring overlay has been hidden.
    """

    def __init__(self, whole: Layout, gallery: Gallery, hidden: Mask | None = None) -> None:
        self.whole, self.own = whole, whole if hidden is None else whole.without(hidden)
        self._gallery = gallery
        self._unmasked: dict[int, Overlap | None] = {}
        self._overlaps: dict[int, Overlap | None] = {}
        self._mirrored: dict[int, Overlap | None] = {}
        self._overlays: dict[int, Mask] = {}
        self._agreements: dict[tuple[int, bool], Floats] = {}

    @property
    def has_patches(self) -> bool:
        return self.whole.patches is not None

    @property
    def covered(self) -> float:
        """The share of the picture that is hidden."""
        return 0.0 if self.own.hidden is None else float(self.own.hidden.mean())

    @property
    def monotony(self) -> float:
        return self.own.monotony

    def unmasked(self, frame_ids: Ints) -> dict[int, Overlap]:
        """Each pair's overlap with nothing hidden. Here and below, a pair without a transform is left out."""
        for frame_id, other in self._layouts(frame_ids, self._unmasked).items():
            self._unmasked[frame_id] = _overlap(self.whole, other)
        return _found(frame_ids, self._unmasked)

    def hide_recurring(self, frame_ids: Ints) -> bool:
        """Hide the overlay that these frames show the picture to have. False if they show none."""
        overlaps = self.unmasked(frame_ids).values()
        overlays = [it.common_cells for it in overlaps if it.shared is Shared.OVERLAY]
        if len(overlays) < RECURRING_FROM:
            return False
        self.own = self.whole.without(np.sum(overlays, axis=0) >= max(RECURRING_FROM, len(overlays) / 3))
        return True

    def overlaps(self, frame_ids: Ints) -> dict[int, Overlap]:
        """What each pair shares beyond any overlay."""
        if self.own.hidden is None:
            found = self.unmasked(frame_ids).items()
            new = {frame_id: overlap for frame_id, overlap in found if frame_id not in self._overlaps}
        else:
            others = self._layouts(frame_ids, self._overlaps).items()
            self._overlaps |= {frame_id: None for frame_id, _ in others}
            new = {frame_id: it for frame_id, other in others if (it := self._beside_hidden(other))}
        for frame_id, overlap in new.items():
            self._overlaps[frame_id] = self._beyond_own_overlay(frame_id, overlap)
        return _found(frame_ids, self._overlaps)

    def overlay_of(self, frame_id: int) -> Mask | None:
        """The cells that are hidden from this pair alone."""
        return self._overlays.get(frame_id)

    def mirrored(self, frame_ids: Ints) -> dict[int, Overlap]:
        for frame_id, other in self._layouts(frame_ids, self._mirrored).items():
            found = verify_mirrored(self.own.keypoints, other.keypoints)
            self._mirrored[frame_id] = Overlap(found, self.own, other) if found else None
        return _found(frame_ids, self._mirrored)

    def agreement(self, frame_ids: Ints, checked: Container[int]) -> Agreement:
        """The agreement of the patches. A pair's own overlay is left out if the pair is among the `checked`."""
        keys = [(it, it in checked and it in self._overlays) for it in frame_ids.tolist()]
        if self.whole.patches and (new := [key for key in keys if key not in self._agreements]):
            theirs = self._gallery.patches(np.array([frame_id for frame_id, _ in new]))
            if new := [key for key in new if key[0] in theirs]:
                visible = [~self._overlays[it] if marked else self.own.visible for it, marked in new]
                found = patches.compare(
                    self.whole.patches, [theirs[it] for it, _ in new], self.own.salience * visible
                )
                rows = np.column_stack([found.resemblance, found.order, found.colour_gap])
                self._agreements |= zip(new, rows, strict=True)
        return Agreement(*np.array([self._agreements.get(key, (0, 0, 0)) for key in keys]).T)

    def _beside_hidden(self, other: Layout) -> Overlap | None:
        """The overlap beside the overlay. That may leave too few keypoints, so a likely match is also tried whole."""
        beside = _overlap(self.own, other)
        if beside and beside.shared is Shared.THING:
            return beside
        if (beside and beside.geometry.inliers >= PROMISING_INLIERS) or _could_be_copy(self.whole, other):
            whole = _overlap(self.whole, other)
            return whole if whole and _outweighs(whole, self.own) else beside
        return beside

    def _beyond_own_overlay(self, frame_id: int, overlap: Overlap) -> Overlap:
        if overlap.geometry.inliers < VERIFIED_FROM or overlap.shared is not Shared.OVERLAY:
            return overlap
        rest = self.own.without(overlap.common_cells)
        self._overlays[frame_id] = ~rest.visible
        return _overlap(rest, overlap.b) or overlap

    def _layouts(self, frame_ids: Ints, known: Container[int]) -> dict[int, Layout]:
        new = np.array([frame_id for frame_id in frame_ids.tolist() if frame_id not in known])
        if not len(new):
            return {}
        grids = self._gallery.patches(new)
        return {it: Layout.of(points, grids.get(it)) for it, points in self._gallery.keypoints(new).items()}


def _overlap(a: Layout, b: Layout) -> Overlap | None:
    found = verify(a.keypoints, b.keypoints)
    return Overlap(found, a, b) if found else None


def _could_be_copy(a: Layout, b: Layout) -> bool:
    if a.patches is None or b.patches is None:
        return True
    return bool(patches.compare(a.patches, [b.patches], a.salience).resemblance[0] > COPY_RESEMBLANCE)


def _outweighs(overlap: Overlap, own: Layout) -> bool:
    """Whether whole pictures match for better reasons than the overlay that is hidden in `own`."""
    elsewhere = own.visible[own.cells_at(overlap.geometry.source)].sum()
    return overlap.shared is Shared.THING and (elsewhere >= VERIFIED_FROM or overlap.is_copy)


def _found(frame_ids: Ints, known: dict[int, Overlap | None]) -> dict[int, Overlap]:
    return {frame_id: found for frame_id in frame_ids.tolist() if (found := known.get(frame_id))}
