"""Patch-to-patch comparison: how much of one picture is found in another, in the same order and colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from models import hamming
from models.arrays import Bytes, Floats, Ints

# A picture whose colours all lie this near grey, in Lab units, says nothing about colour.
GREY_WITHIN = 3
# A print or a screen may weaken or strengthen all colours by these factors, and by more makes them others.
FADING = 0.4, 1.5
# Colours that vary by less than this, in Lab units, are too plain for their variation to disagree.
PLAIN_WITHIN = 8
# A mean is over at least this share of the patches, or the blank rest of two marked pictures would match in full.
LEAST_COUNTED = 0.5
# The subject tends to be in the middle. Salience falls off over this share of a side, to this share of its peak.
CENTRE_SPREAD, EDGE_SALIENCE = 0.3, 0.2


@dataclass(frozen=True)
class Patches:
    """A grid: `codes` (rows, columns, D/8) are the signs of each patch's vector, `colours` (…, 3) its Lab."""

    codes: Bytes
    colours: Bytes

    @classmethod
    def of(cls, vectors: Floats, pixels: Bytes) -> Self:
        """From the (rows, columns, D) vectors of an (H, W, 3) picture."""
        means = cv2.resize(pixels, vectors.shape[1::-1], interpolation=cv2.INTER_AREA)
        return cls(
            np.packbits(vectors > 0, axis=2), np.asarray(cv2.cvtColor(means, cv2.COLOR_RGB2LAB), np.uint8)
        )


@dataclass(frozen=True)
class Agreement:
    """How well M pictures' patches match a query's. Each field is (M,), a mean over its patches and their nearest.

    A pairing is worth the square of how much nearer it is than the other's average patch, so sky on sky is worth
    little. `resemblance` is that worth, and `order` the same where neighbouring patches pair with neighbours; both
    run from 0 to 1. `colour_gap` is how far their hues lie apart, in Lab units.
    """

    resemblance: Floats
    order: Floats
    colour_gap: Floats


def similarities(a: Patches, b: Patches) -> Floats:
    """(N, M), of each patch to each: 1 for the same code, and about 0 for unrelated ones."""
    bits = hamming.distances(_padded(a), _padded(b))
    found: Floats = 1 - bits.astype(np.float32) / (4 * a.codes.shape[2])
    return found


def salience(self_similarities: Floats, rows: int, columns: int) -> Floats:
    """(N,) weights that sum to 1. Repeated patches, such as a wall's or a lawn's, are down-weighted (burstiness)."""
    alike = self_similarities.clip(0)
    repeats = np.einsum("ij,ij->i", alike * alike, alike)
    down, across = (
        np.exp(-0.5 * ((np.arange(n) + 0.5 - n / 2) / (n * CENTRE_SPREAD)) ** 2) for n in (rows, columns)
    )
    weights: Floats = (EDGE_SALIENCE + (1 - EDGE_SALIENCE) * np.outer(down, across).ravel()) / repeats
    return weights / float(weights.sum())


def compare(query: Patches, others: Sequence[Patches], shares: Floats) -> Agreement:
    """Pair each of the query's patches with its nearest in each other picture.

    `shares` is (M, N) or (N,): each patch's salience, or zero where it is not to count against that picture.
    """
    rows, columns = query.codes.shape[:2]
    codes, hues = _padded(query), _hues(query.colours)
    everyone = np.arange(len(codes))
    nearest, least, summed = np.empty((3, len(others), len(codes)), np.int32)
    paired_hues = np.empty(nearest.shape, np.complex64)
    for index, other in enumerate(others):
        distances = hamming.distances(codes, _padded(other))
        nearest[index] = paired = distances.argmin(axis=1)
        least[index] = distances[everyone, paired]
        summed[index] = np.einsum("ij->i", distances)
        paired_hues[index] = _hues(other.colours)[paired]

    heights, widths = np.array([other.codes.shape[:2] for other in others]).T[..., None]
    shares = shares / np.maximum(shares.sum(axis=-1, keepdims=True), LEAST_COUNTED)
    worth = shares * np.square(1 - least * (heights * widths) / np.maximum(summed, 1))
    landings = np.array(np.divmod(nearest, widths), np.int8).reshape(2, -1, rows, columns)
    return Agreement(
        resemblance=worth.sum(axis=1),
        order=(worth * _neighbours_in_step(landings).reshape(worth.shape)).sum(axis=1) / 4,
        colour_gap=(shares * np.abs(paired_hues - hues)).sum(axis=1) * _is_coloured(query),
    )


def recolouring(query: Patches, other: Patches, transform: Floats) -> float:
    """How far the colours disagree where the pictures overlap, beyond a cast or fading: about 1 if unrelated."""
    laid, beneath = _laid_over(query, other, transform)
    ours, theirs = _hues(laid), _hues(beneath)
    if not len(ours) or not _is_coloured(query):
        return 0
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    theirs *= np.clip(np.vdot(theirs, ours).real / (np.vdot(theirs, theirs).real + 1e-6), *FADING)
    differing, *varying = (np.square(np.abs(it)).mean() for it in (ours - theirs, ours, theirs))
    return float(differing / (sum(varying) + PLAIN_WITHIN**2))


def _laid_over(query: Patches, other: Patches, transform: Floats) -> tuple[Floats, Bytes]:
    """Each picture's (N, 3) colours, in the other's cells that the query covers."""
    (rows, columns), own = other.colours.shape[:2], query.colours
    to_other, from_query = _to_cells(rows, columns), np.linalg.inv(_to_cells(*own.shape[:2]))
    covered = np.dstack([own, np.ones(own.shape[:2])]).astype(np.float32)
    laid = np.asarray(cv2.warpPerspective(covered, to_other @ transform @ from_query, (columns, rows)), float)
    inside = laid[..., 3] > 0.99
    return laid[inside][:, :3], other.colours[inside]


def _neighbours_in_step(landings: Ints) -> Ints:
    """(M, rows, columns): how many of each patch's four neighbours land beside it, given each one's row and column."""
    counts = np.zeros(landings.shape[1:], np.int8)
    down, across = (np.abs(np.diff(landings, axis=axis)).max(axis=0) <= 1 for axis in (2, 3))
    counts[:, 1:] += down
    counts[:, :-1] += down
    counts[:, :, 1:] += across
    counts[:, :, :-1] += across
    return counts


def _padded(patches: Patches) -> Bytes:
    """(N, a multiple of 64): FAISS has a quick kernel for 64 bytes, and none for a little less."""
    rows, columns, width = patches.codes.shape
    codes = np.zeros((rows, columns, width + -width % 64), np.uint8)
    codes[..., :width] = patches.codes
    return codes.reshape(rows * columns, -1)


def _to_cells(rows: int, columns: int) -> Floats:
    """From keypoints' units to a grid's, where a cell's centre is a whole number."""
    side = max(rows, columns)
    return np.array([[side, 0, -0.5], [0, side, -0.5], [0, 0, 1]])


def _is_coloured(patches: Patches) -> bool:
    return bool(np.abs(_hues(patches.colours)).max() > GREY_WITHIN)


def _hues(colours: Bytes | Floats) -> np.ndarray:
    """The a and b of each (…, 3) Lab colour, as one complex number."""
    return (colours[..., 1:].astype(np.float32) - 128).view(np.complex64).ravel()
