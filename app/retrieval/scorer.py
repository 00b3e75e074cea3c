"""The one scorer of a pair of pictures, which search and compare share."""

import numpy as np

from app.retrieval.candidates import Candidates
from app.retrieval.pairing import Pairing
from app.retrieval.recipes import Recipe
from app.stages import timed
from models.arrays import Floats, Ints, largest
from models.matching.evidence import (
    MONOTONOUS,
    VERIFIED_FROM,
    Evidence,
    beyond_overlay,
    colour_evidence,
    inlier_evidence,
    word_evidence,
)
from models.matching.overlap import Overlap, Shared
from models.matching.verification import Geometry

# A mirror image keeps its embedding, so only the few neighbours nearer than this are checked for one.
MIRROR_COSINE = 0.8
MIRROR_CANDIDATES = 3
# A picture with this many inliers as it stands is no mirror image, however symmetrical.
UNMIRRORED_FROM = 100


class Scorer:
    """Weighs the evidence for a probe's pairs, from what it has been told to measure so far."""

    def __init__(self, pairing: Pairing, recipe: Recipe) -> None:
        self._pairing, self._recipe = pairing, recipe
        self._checked: dict[int, Overlap] = {}
        self._compared: set[int] = set()

    @property
    def verified(self) -> dict[int, Geometry]:
        return {frame_id: it.geometry for frame_id, it in self._checked.items() if it.shared is Shared.THING}

    @property
    def page_likeness(self) -> float:
        """From 0 for a photo to 1 for a page of text."""
        return float(np.interp(self._pairing.monotony, MONOTONOUS, [0, 1]))

    @timed("patches")
    def compare_patches(self, frame_ids: Ints) -> None:
        if self._recipe.uses("resemblance") and self._pairing.has_patches:
            self._compared.update(frame_ids.tolist())
            self._pairing.agreement(frame_ids, self._checked)

    @timed("geometry")
    def check(self, frame_ids: Ints) -> None:
        """Check these pairs by geometry."""
        if self._recipe.uses("inliers"):
            self._checked = self._pairing.overlaps(frame_ids) | self._checked

    def check_for_mirror_image(self, candidates: Candidates) -> None:
        """Check the nearest pairs mirrored. The fit must be far better so, as a façade is its own mirror image."""
        nearest = largest(candidates.plain_cosines, MIRROR_CANDIDATES if self._recipe.uses("inliers") else 0)
        frame_ids = candidates.frame_ids[nearest[candidates.plain_cosines[nearest] > MIRROR_COSINE]]
        self.check(frame_ids)
        for frame_id in frame_ids.tolist():
            plain = self._checked[frame_id].inliers if frame_id in self._checked else 0
            found = plain < UNMIRRORED_FROM and self._pairing.mirrored(np.array([frame_id])).get(frame_id)
            if found and found.geometry.inliers >= 2 * max(plain, VERIFIED_FROM):
                self._checked[frame_id] = found

    def totals(self, candidates: Candidates) -> Floats:
        """(N,), each by the weights for what its pair has."""
        evidence, recipe = self.evidence(candidates), self._recipe
        totals = recipe.without_text.totals(evidence)
        return (
            np.where(candidates.has_text, recipe.with_text.totals(evidence), totals)
            if recipe.with_text
            else totals
        )

    def evidence(self, candidates: Candidates) -> Evidence:
        frame_ids = candidates.frame_ids
        covered, word_scores = np.full(len(frame_ids), self._pairing.covered), candidates.word_scores.copy()
        inliers, verified, exactness = np.zeros((3, len(frame_ids)))
        for row, frame_id in enumerate(frame_ids.tolist()):
            if overlap := self._checked.get(frame_id):
                inliers[row], exactness[row] = overlap.inliers, overlap.exactness
                verified[row] = overlap.shared is Shared.THING
                if (overlay := self._pairing.overlay_of(frame_id)) is not None:
                    covered[row], word_scores[row] = overlay.mean(), 0
        resemblance, order, colour_gap = self._patch_evidence(frame_ids)
        return Evidence(
            embedding=beyond_overlay(candidates.cosines, covered),
            siglip=beyond_overlay(candidates.siglip_cosines, covered),
            siglip_window=beyond_overlay(candidates.window_cosines.max(axis=1), covered),
            words=word_evidence(word_scores),
            resemblance=resemblance,
            order=order,
            colour_gap=colour_evidence(colour_gap),
            inliers=inlier_evidence(inliers),
            verified=verified,
            exactness=exactness,
            unverified_page=self.page_likeness * (1 - verified),
        )

    def _patch_evidence(self, frame_ids: Ints) -> Floats:
        """(3, N). Pairs that were not compared get the lower quartile of the others' likeness, and their mean gap."""
        values = np.zeros((3, len(frame_ids)))
        if (compared := np.array([it in self._compared for it in frame_ids.tolist()], bool)).any():
            found = self._pairing.agreement(frame_ids[compared], self._checked)
            values[:, compared] = found.resemblance, found.order, found.colour_gap
            low = np.sort(values[:2, compared])[:, np.count_nonzero(compared) // 4]
            values[:, ~compared] = np.append(low, found.colour_gap.mean())[:, None]
        return values
