"""Laying one picture over another by an affine transform, and measuring what still differs, square by square."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from models.arrays import Bytes, Floats, Mask
from models.duplicates.placement import averaged, blurred, extent, size_of

# Detail is what lies between these blurs, in pixels. A finer band heeds compression, a coarser one misses shifts.
DETAIL = 0.9, 3.0
# It is compared in squares of this side, where either picture deviates by this many levels.
SQUARE, LEAST_DETAIL = 12, 1.5
# Squares that correlate less show different things, such as a caption, and are left out of the alignment.
ALIKE_FROM = 0.6
# Levels within so many of black or white may be clipped, or fill the corners of a turned picture.
CLIPPED = 6


@dataclass(frozen=True)
class Alignment:
    """(H, W) brightness `a` and `b`, compared at a longest `side` of at most so many pixels.

    The (3, 3) `transform` carries `a` to `b`, in longest sides as keypoints are.
    """

    a: Bytes
    b: Bytes
    transform: Floats
    side: int

    def refined(self) -> Self:
        """One Gauss–Newton step on the detail, by the squares that agree."""
        centres = self.squares.centres
        step = self.squares.flow(np.column_stack([centres, np.ones(len(centres))]))
        return self._with_warp(
            np.vstack([self._warp, [0, 0, 1]]) @ np.vstack([np.eye(2, 3) + step, [0, 0, 1]])
        )

    def inverse(self) -> Self:
        return type(self)(self.b, self.a, np.linalg.inv(self.transform), self.side)

    def overhang(self) -> float:
        """The share of `a` that lies outside `b`, and is more than the black or white of a turned picture's corners."""
        first, (_, inside) = self._scaled[0], self.laid(self._scaled[1])
        outside = cv2.erode((~inside).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        return float((outside & (np.abs(first - 127.5) < 127.5 - 2 * CLIPPED)).mean())

    def laid(self, pixels: Bytes) -> tuple[Bytes, Mask]:
        """The grey or colour `pixels` of `b` warped onto `a`, and the mask of where they lie."""
        first, second = self._scaled
        size, pixels = first.shape[::-1], averaged(pixels, size_of(second))
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        laid = cv2.warpAffine(pixels, self._warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        inside = cv2.warpAffine(np.ones_like(second), self._warp, size, flags=cv2.WARP_INVERSE_MAP)
        return np.asarray(laid, np.uint8), np.asarray(inside > 0)

    @cached_property
    def squares(self) -> "Squares":
        first, (second, inside) = self._scaled[0], self.laid(self._scaled[1])
        clipped = [np.abs(each - 127.5) > 127.5 - CLIPPED for each in (first, second)]
        lost = (clipped[0] | clipped[1]) & (cv2.absdiff(first, second) > 3 * CLIPPED)
        kernel = np.ones((5, 5), np.uint8)
        counted = cv2.erode((inside & ~_broad(lost)).view(np.uint8), kernel, borderValue=0)
        return Squares.of(*_in_one_tone(first, second, counted > 0), counted.astype(np.float32))

    @cached_property
    def _scaled(self) -> tuple[Bytes, Bytes]:
        """Both pictures at one scale, which is no finer than either has."""
        zoom = np.sqrt(abs(np.linalg.det(self.transform))).clip(0.2, 5)
        side = min(self.side * max(1, zoom), max(self.a.shape), max(self.b.shape) * zoom)
        return averaged(self.a, extent(self.a) * side), averaged(self.b, extent(self.b) * side / zoom)

    @cached_property
    def _to_pixels(self) -> list[Floats]:
        """(3, 3) each: from longest sides to OpenCV's coordinates, in which the first pixel's centre is zero."""
        scales = (
            size_of(scaled) / extent(whole)
            for whole, scaled in zip((self.a, self.b), self._scaled, strict=True)
        )
        return [np.array([[across, 0, -0.5], [0, down, -0.5], [0, 0, 1]]) for across, down in scales]

    @property
    def _warp(self) -> Floats:
        to_first, to_second = self._to_pixels
        return np.asarray((to_second @ self.transform @ np.linalg.inv(to_first))[:2], np.float32)

    def _with_warp(self, warp: Floats) -> Self:
        to_first, to_second = self._to_pixels
        return type(self)(self.a, self.b, np.linalg.inv(to_second) @ warp @ to_first, self.side)


@dataclass(frozen=True)
class Squares:
    """The N squares that have detail: their (N, 2) `centres`, and the (N,) `correlations` of that detail.

    Their (N, 2, 2) `gradients` and (N, 2) `residuals` are the two sides of Lucas and Kanade's equation for a shift.
    """

    centres: Floats
    correlations: Floats
    gradients: Floats
    residuals: Floats

    @classmethod
    def of(cls, first: Bytes, second: Bytes, counted: Floats) -> Self:
        """From aligned pictures, and (H, W) weights of 0 or 1."""
        grid = np.maximum(size_of(first) // SQUARE, 1).astype(int)

        def mean(values: Floats) -> Floats:
            means = cv2.resize(values * counted, grid.tolist(), interpolation=cv2.INTER_AREA)
            return np.asarray(means, np.float32).ravel()

        weights = [blurred(counted, sigma) + 1e-6 for sigma in DETAIL]
        x, y = (
            blurred(each * counted, DETAIL[0]) / weights[0] - blurred(each * counted, DETAIL[1]) / weights[1]
            for each in (first, second)
        )
        share, xx, yy = mean(counted), mean(x * x), mean(y * y)
        kept = (share > 0.5) & (np.maximum(xx, yy) > share * LEAST_DETAIL**2)
        norms = np.sqrt([xx, yy]) + 1e-6
        slopes = [cv2.Sobel(x, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
        gradients = np.array([[mean(one * other) for other in slopes] for one in slopes])
        residuals = np.array([mean(slope * x) - mean(slope * y) * norms[0] / norms[1] for slope in slopes])
        centres = (np.indices(grid[::-1].tolist())[::-1].reshape(2, -1).T + 0.5) * size_of(first) / grid - 0.5
        # Squares are weighted about equally, or the hardest edge would decide.
        weight = 1 / (xx + 16 * LEAST_DETAIL**2)
        correlations = mean(x * y) / norms.prod(axis=0)
        return cls(
            centres[kept], correlations[kept], (gradients * weight).T[kept], (residuals * weight).T[kept]
        )

    def flow(self, terms: Floats) -> Floats:
        """(2, T): the weights of (N, T) terms that best give each square's shift, by those that agree."""
        weights, count = self.correlations**4 * (self.correlations > ALIKE_FROM), terms.shape[1]
        normal = np.einsum("n,nij,nk,nl->ikjl", weights, self.gradients, terms, terms, optimize=True)
        residual = np.einsum("n,ni,nk->ik", weights, self.residuals, terms)
        fitted: Floats = np.linalg.lstsq(normal.reshape(2 * count, -1), residual.ravel(), rcond=1e-9)[0]
        return fitted.reshape(2, count)

    @property
    def bend(self) -> float:
        """In pixels, the shift that varies smoothly, as that of perspective and lenses does. Noise averages out."""
        x, y = ((self.centres - self.centres.mean(axis=0)) / np.ptp(self.centres)).T
        terms = np.polynomial.polynomial.polyvander2d(x, y, (2, 2))
        shifts = terms @ self.flow(terms).T
        explained = np.einsum("ni,nij,nj->", shifts, self.gradients, shifts)
        return float(np.sqrt(abs(explained) / np.trace(self.gradients.sum(axis=0))))

    @property
    def shift(self) -> float:
        """In pixels, how far the median square is still out of place, across its edges."""
        gradients = self.gradients + 1e-6 * np.eye(2)
        explained = (np.linalg.solve(gradients, self.residuals[..., None])[..., 0] * self.residuals).sum(
            axis=1
        )
        return float(np.median(np.sqrt(np.abs(explained) / np.trace(gradients, axis1=1, axis2=2))))


def _in_one_tone(first: Bytes, second: Bytes, counted: Mask) -> tuple[Bytes, Bytes]:
    """The pair with the darker given the other's histogram, so that both clip alike. Clipping moves edges."""
    ranks = [np.bincount(each[counted], minlength=256).cumsum() for each in (first, second)]
    darker = int(ranks[1].sum() > ranks[0].sum())
    middles = ranks[darker] - np.diff(ranks[darker], prepend=0) / 2
    curve = np.searchsorted(ranks[1 - darker], middles).clip(max=255).astype(np.uint8)
    return (first, curve[second]) if darker else (curve[first], second)


def _broad(mask: Mask) -> Mask:
    """A mask without its thin strokes, such as letters."""
    return np.asarray(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) > 0)
