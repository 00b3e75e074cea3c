"""The one scorer of a pair of pictures, which search and compare share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from app.retrieval.query import Measurements, Probe
from indexer.store import contents
from indexer.store.catalogue import Catalogue
from models.arrays import Floats, Ints
from models.features import patches
from models.features.keypoints import Keypoints
from models.features.patches import Agreement, Patches
from models.matching.evidence import VERIFIED_FROM, Weights
from models.matching.verification import Geometry, verify, verify_mirrored


@dataclass(frozen=True)
class Gallery:
    """The pictures that a probe is paired with, by number. Those deleted meanwhile are left out."""

    keypoints: Callable[[Ints], dict[int, Keypoints]]
    patches: Callable[[Ints], dict[int, Patches]]

    @classmethod
    def of_catalogue(cls, catalogue: Catalogue) -> Self:
        return cls(partial(contents.keypoints, catalogue), partial(contents.patches, catalogue))

    @classmethod
    def of_probe(cls, probe: Probe) -> Self:
        """As number 0."""
        return cls(
            lambda _: {0: probe.keypoints()}, lambda _: {0: it} if (it := probe.appearance().patches) else {}
        )


class Scorer:
    """Weighs the evidence for a probe's pairs. Whatever is in `measured` is not measured again."""

    def __init__(self, probe: Probe, gallery: Gallery, weights: Weights, measured: Measurements) -> None:
        self._probe, self._gallery, self._weights, self._measured = probe, gallery, weights, measured
        self._checked: dict[int, Geometry] = {}

    @property
    def verified(self) -> dict[int, Geometry]:
        return {
            frame_id: found for frame_id, found in self._checked.items() if found.inliers >= VERIFIED_FROM
        }

    def inliers(self, frame_ids: Ints) -> Floats:
        found = map(self._checked.get, frame_ids.tolist())
        return np.array([it.inliers if it else 0 for it in found], float)

    def check(self, frame_ids: Ints) -> None:
        known = self._measured.geometries
        if new := [frame_id for frame_id in frame_ids.tolist() if frame_id not in known]:
            for frame_id, theirs in self._gallery.keypoints(np.array(new)).items():
                known[frame_id] = verify(self._probe.keypoints(), theirs)
        self._checked |= {it: found for it in frame_ids.tolist() if (found := known.get(it))}

    def check_mirrored(self, frame_ids: Ints) -> None:
        """It counts only where it fits far better than the plain reading, since a façade is its own mirror image."""
        known = self._measured.mirrored
        if new := [frame_id for frame_id in frame_ids.tolist() if frame_id not in known]:
            for frame_id, theirs in self._gallery.keypoints(np.array(new)).items():
                known[frame_id] = verify_mirrored(self._probe.keypoints(), theirs)
        for frame_id, plain in zip(frame_ids.tolist(), self.inliers(frame_ids), strict=True):
            if (found := known.get(frame_id)) and found.inliers >= 2 * max(plain, VERIFIED_FROM):
                self._checked[frame_id] = found

    def of_indexes(self, cosines: Floats, word_scores: Floats) -> Floats:
        return self._weights.embedding * cosines + self._weights.of_words(word_scores)

    def of_patches(self, frame_ids: Ints) -> Floats:
        """Zero where either picture has none."""
        own, known = self._probe.appearance().patches, self._measured.agreements
        new = [frame_id for frame_id in frame_ids.tolist() if frame_id not in known]
        if own and new and (theirs := self._gallery.patches(np.array(new))):
            found = patches.compare(own, list(theirs.values()))
            known |= zip(
                theirs, np.column_stack([found.resemblance, found.order, found.colour_gap]), strict=True
            )
        rows = [known.get(frame_id, np.zeros(3)) for frame_id in frame_ids.tolist()]
        return self._weights.of_patches(Agreement(*np.reshape(rows, (-1, 3)).T))

    def of_geometry(self, frame_ids: Ints) -> Floats:
        """For those that have been checked. Keypoints are grey, so a verified pair's colours are compared too."""
        worth, verified = self._weights.of_inliers(self.inliers(frame_ids)), self.verified
        if self._weights.aligned_colour and verified and (own := self._probe.appearance().patches):
            for frame_id, theirs in self._gallery.patches(np.array(list(verified))).items():
                gap = patches.aligned_colour_gap(own, theirs, verified[frame_id].transform)
                worth[frame_ids == frame_id] += self._weights.of_aligned_colours(
                    gap, verified[frame_id].inliers
                )
        return worth
