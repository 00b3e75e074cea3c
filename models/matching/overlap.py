"""Whether a transform shows two pictures to be of the same thing, or only to share a detail or an overlay."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from models.arrays import Floats, Mask, largest
from models.cached import cached
from models.features.patches import recolouring, similarities
from models.matching.evidence import INLIERS_BY_CHANCE, MONOTONOUS, VERIFIED_FROM
from models.matching.layout import Layout, within
from models.matching.verification import Geometry, project

# The inliers nearest their middle, whose hull is measured. The rest may be outliers, which would stretch it.
CORE_SHARE = 0.8
# Shares of a picture. A word on a road or a logo spans less than the first, and a banner less than the second.
WIDER_THAN_DETAIL = 0.075
WIDER_THAN_BANNER = 0.15
# In longest sides: about a pixel of the picture in which keypoints are found.
EXACT_WITHIN = 0.003
# Among so many inliers, those that are chance are too few to reach the core: in a photo, and in a page of text.
RELIABLE_INLIERS = 16
RELIABLE_INLIERS_IN_TEXT = 60
# An overlay is pasted upright and exactly: at least so many inliers, and this share of all, are exact.
FEWEST_PASTED = 6
PASTED_SHARE = 0.7
PASTED_RADIANS = 0.05
# Shared pixels put half the inliers much nearer than this to an upright enlargement, and a second shot seldom does.
SAME_PIXELS_WITHIN = 0.0012
# A picture that lies within another, and is less than this share of it, is a cut-out: a box round a logo, say.
CUT_OUT_SHARE = 0.35
# Mean similarities of patches laid over each other. Lower bounds verify more true pairs, and more look-alikes.
NOTHING_ALIKE_UNDER = 0.18
UNRELATED_UNDER = 0.22
SAME_THING_FROM = 0.38
EDITED_COPY_FROM = 0.45
SAME_PICTURE_FROM = 0.55
# The share of an overlap that may differ. Higher keeps more heavily captioned copies, and more screenshots.
MOST_DIFFERING = 0.3
# The same, where wide inliers must make up for patches that agree little. A screenshot's frame is wide too.
MOST_DIFFERING_IF_UNALIKE = 0.21
# A transform this near to a plain enlargement leaves the picture upright.
UPRIGHT_WITHIN = 0.05
# A copy differs in less than this share.
COPY_DIFFERING = 0.05
# What inliers that span too little count as, from where nothing else agrees to where nearly enough does.
HINTED_INLIERS = 8, VERIFIED_FROM - 0.1
# Colours that disagree so much make a shared design another product. Lower doubts more dim snapshots.
RECOLOURED_FROM = 0.55
# Fewer cells than this say nothing.
FEWEST_CELLS = 12


class Shared(Enum):
    """What two pictures have in common."""

    THING = auto()
    HINT = auto()
    """Too little to tell."""
    OVERLAY = auto()
    """A watermark, a banner or some other part, while the rest differs."""


@dataclass(frozen=True)
class Overlap:
    """Picture `a` laid over `b` by the geometry. Masks and (C,) arrays are of `a`'s cells."""

    geometry: Geometry
    a: Layout
    b: Layout

    @cached
    def shared(self) -> Shared:
        if self._is_pasted and not self._is_cut_out and not self._agrees_as_pasted:
            return Shared.OVERLAY
        if self.geometry.inliers < VERIFIED_FROM:
            return Shared.HINT
        if self.geometry.inliers < RELIABLE_INLIERS and self._agreement < NOTHING_ALIKE_UNDER:
            return Shared.HINT
        if self._span >= WIDER_THAN_BANNER or self._agreement >= SAME_THING_FROM:
            return Shared.THING
        if self.a.monotony > MONOTONOUS[0]:
            return Shared.OVERLAY if self._share_of(self._unmatched) > MOST_DIFFERING else Shared.HINT
        nothing_alike = self._agreement < NOTHING_ALIKE_UNDER and self._share_of(self._differing) > 0.5
        if nothing_alike and self._is_upright and not self._is_cut_out:
            return Shared.OVERLAY
        return Shared.THING if self._span >= WIDER_THAN_DETAIL and not self._is_recoloured else Shared.HINT

    @cached
    def inliers(self) -> float:
        """The inliers that count as evidence. Those past the ten that verify are discounted if the verdict is close."""
        # A few exact inliers may be all that a tiny copy has left, unless an overlay is known to be there.
        if self.geometry.inliers < VERIFIED_FROM and self.a.hidden is None:
            return self.geometry.inliers
        if self.shared is Shared.OVERLAY:
            return 0
        if self.geometry.inliers < VERIFIED_FROM:
            return self.geometry.inliers
        if self.shared is Shared.HINT:
            return float(np.interp(self._agreement, [NOTHING_ALIKE_UNDER, SAME_THING_FROM], HINTED_INLIERS))
        margin = np.interp(self._span, [WIDER_THAN_DETAIL, WIDER_THAN_BANNER], [0, 1])
        if margin < 1:
            margin = max(margin, np.interp(self._agreement, [SAME_THING_FROM, SAME_PICTURE_FROM], [0, 1]))
        return float(VERIFIED_FROM * (self.geometry.inliers / VERIFIED_FROM) ** margin)

    @cached
    def exactness(self) -> float:
        """From 0 to 1: how surely one picture is cut from the other, and is not a second shot of the scene.

        A few inliers show that only for a small cut-out: at about one scale, they may be a watermark's.
        """
        if self.shared is not Shared.THING and not (self.inliers and self._is_cut_out):
            return 0
        if self._upright_misfits is None:
            return 0
        misfit = np.median(self._upright_misfits)
        beyond_chance = np.interp(self.geometry.inliers, [INLIERS_BY_CHANCE, FEWEST_PASTED], [0, 1])
        return float(beyond_chance / (1 + (misfit / max(self._zoom, 1) / SAME_PIXELS_WITHIN) ** 4))

    @property
    def is_copy(self) -> bool:
        """Whether the pictures agree throughout, and not just where the inliers are."""
        return self._agreement >= SAME_PICTURE_FROM and self._share_of(self._differing) < COPY_DIFFERING

    @cached
    def common_cells(self) -> Mask:
        """The cells that both have: those at the inliers, and the plain parts of a bar or a window."""
        return self._at_inliers | (self._inside & (self._similarities > SAME_PICTURE_FROM) & ~self._unmatched)

    @cached
    def _span(self) -> float:
        """The larger share of either picture that the core of the inliers spans."""
        source, target = self.geometry.source, self.geometry.target
        if len(source) < RELIABLE_INLIERS_IN_TEXT and self.a.monotony > MONOTONOUS[0]:
            # One line of text fits another by chance, but only roughly. A page is flat, so its own fit exactly.
            exact = cv2.findHomography(source, target, cv2.RANSAC, EXACT_WITHIN, maxIters=100)[1].ravel() > 0
            if exact.sum() < FEWEST_PASTED:
                return 0
            source, target = source[exact], target[exact]
        remoteness = np.hypot(*(source - np.median(source, axis=0)).T)
        core = largest(-remoteness, int(CORE_SHARE * len(source)) + 1)
        return max(_hull_share(source[core], self.a), _hull_share(target[core], self.b))

    @cached
    def _upright_misfits(self) -> Floats | None:
        """How far each inlier lies from the enlargement that fits most of them exactly, if that is upright."""
        source, target = self.geometry.source, self.geometry.target
        found, _ = cv2.estimateAffinePartial2D(
            source, target, ransacReprojThreshold=EXACT_WITHIN, maxIters=20
        )
        if found is None or abs(np.arctan2(found[1, 0], found[0, 0])) > PASTED_RADIANS:
            return None
        misfits: Floats = np.hypot(*(source @ found[:, :2].T + found[:, 2] - target).T)
        return misfits

    @property
    def _is_pasted(self) -> bool:
        if self.geometry.inliers < FEWEST_PASTED or self._upright_misfits is None:
            return False
        exact = int((self._upright_misfits < EXACT_WITHIN).sum())
        return exact >= max(FEWEST_PASTED, PASTED_SHARE * self.geometry.inliers)

    @property
    def _agrees_as_pasted(self) -> bool:
        """Whether the rest agrees as a copy's does, which it must where exact inliers show shared pixels."""
        least = np.interp(self._span, [0, WIDER_THAN_BANNER], [SAME_PICTURE_FROM, EDITED_COPY_FROM])
        differing = self._share_of(self._differing)
        if self._agreement >= least:
            return differing <= MOST_DIFFERING
        return self._span >= WIDER_THAN_BANNER and differing <= MOST_DIFFERING_IF_UNALIKE

    @property
    def _is_recoloured(self) -> bool:
        if self.a.patches is None or self.b.patches is None:
            return False
        return recolouring(self.a.patches, self.b.patches, self.geometry.transform) >= RECOLOURED_FROM

    @property
    def _is_upright(self) -> bool:
        source, target = (it @ [1, 1j] for it in (self.geometry.source, self.geometry.target))
        source, target = source - source.mean(), target - target.mean()
        misfit = target / np.linalg.norm(target) - source / np.linalg.norm(source)
        return bool(np.linalg.norm(misfit) < UPRIGHT_WITHIN)

    @cached
    def _zoom(self) -> float:
        """The scale from `a` to `b`."""
        source, target = (it @ [1, 1j] for it in (self.geometry.source, self.geometry.target))
        return float(np.linalg.norm(target - target.mean()) / np.linalg.norm(source - source.mean()))

    @property
    def _is_cut_out(self) -> bool:
        share = self._zoom**2 * self.a.extent.prod() / self.b.extent.prod()
        return bool(min(share, 1 / share) < CUT_OUT_SHARE)

    @cached
    def _landings(self) -> Floats:
        """(C, 2): where each cell's centre lands, in `b`'s cells."""
        return self.b.in_cells(project(self.geometry.transform, self.a.centres * self.a.extent / self.a.size))

    @cached
    def _inside(self) -> Mask:
        across, down = ((self._landings >= 0) & (self._landings < self.b.size)).T
        inside: Mask = across & down & self.a.visible
        return inside

    @cached
    def _at_inliers(self) -> Mask:
        return self.a.near(self.geometry.source)

    @cached
    def _similarities(self) -> Floats:
        """Each patch's similarity to the best one where it lands. Without patches, a neutral value."""
        if self.a.patches is None or self.b.patches is None:
            return np.full(len(self._landings), (UNRELATED_UNDER + SAME_THING_FROM) / 2)
        beneath = within(self._landings, self.b.centres, self.b.step)
        found: Floats = (similarities(self.a.patches, self.b.patches) * beneath).max(axis=1)
        return found

    @cached
    def _unmatched(self) -> Mask:
        """The cells of a repeating pattern, such as lines of text, in which no keypoint matches."""
        return self.a.patterned & ~self._at_inliers

    @property
    def _differing(self) -> Mask:
        return self._unmatched | (self._similarities < UNRELATED_UNDER) & ~self._at_inliers

    @cached
    def _agreement(self) -> float:
        """The mean similarity of the patches away from the inliers."""
        elsewhere = self._inside & ~self._at_inliers
        if np.count_nonzero(elsewhere) < FEWEST_CELLS:
            return UNRELATED_UNDER
        return float((self._similarities * ~self._unmatched)[elsewhere].mean())

    def _share_of(self, cells: Mask) -> float:
        return float((cells & self._inside).sum() / max(self._inside.sum(), FEWEST_CELLS))


def _hull_share(points: Floats, picture: Layout) -> float:
    return cv2.contourArea(cv2.convexHull(points.astype(np.float32))) / float(picture.extent.prod())
