"""A selective match kernel over visual words and their spatial arrangement.

Each word of a picture gets one 160-bit code: 128 signs of its summed residuals, as in ASMK (Tolias, Avrithis
and Jégou, ICCV 2013), then its four WSA values. One Hamming distance compares appearance and arrangement.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Bytes, Floats, Ints, Mask
from models.features.keypoints import Keypoints
from models.words.codebook import Codebook
from models.words.wsa import arrangement

CODE_BITS = 160
CODE_BYTES = CODE_BITS // 8
# A query keeps the values behind so many of its first signs, to weigh the bits of short codes.
KEPT_RESIDUALS = 48
# Codes this far apart are no match. Wider finds more of a changed view, and far more chance matches.
RADIUS = 56
RADIUS_IN_A_CROWD = 52
# A query's descriptor is looked up under this many words, as its match may lie over a word's border.
QUERY_WORDS = 3
# A word is passed over if more pictures than this have it, and twice as many as have the query's median word.
# Among a million, such words are a fifth of a query, and half of its cost.
COMMON_FROM = 7000
# Among so many pictures, far matches and lone ones are chance. Among a few hundred they are still hints.
CROWD = 100_000
# With fewer votes a picture than this, sorting them is quicker than a count for every picture.
SORTED_UNDER = 0.1

_SELECTIVITY = (1 - np.arange(RADIUS) / 76) ** 4
_THERMOMETER = ((np.arange(8) + 0.5) / 8) ** 2


def _rotation() -> Floats:
    """A Hadamard matrix with scrambled signs: it spreads a residual over all bits, alike on every machine."""
    index = np.arange(128)
    return np.where(
        (np.bitwise_count(index[:, None] & index) + (index[:, None] ** 3 % 131)) % 2, -1, 1
    ).astype(np.float32)


_ROTATION = _rotation()


@dataclass(frozen=True)
class CodedWords:
    """A picture's (W,) distinct `words` and their (W, 20) `codes`. A query needs its (W, 48) `residuals` too."""

    words: Ints
    codes: Bytes
    residuals: Floats | None = None

    def __getitem__(self, chosen: Mask) -> Self:
        residuals = None if self.residuals is None else self.residuals[chosen]
        return type(self)(self.words[chosen], self.codes[chosen], residuals)


def code_words(keypoints: Keypoints, codebook: Codebook, words_each: int = 1) -> CodedWords:
    if not len(keypoints):
        return CodedWords(np.zeros(0, np.int64), np.zeros((0, CODE_BYTES), np.uint8))
    descriptors = keypoints.descriptors
    assigned = codebook.assign(descriptors, words_each)
    words, counters = arrangement(keypoints.positions, assigned)

    by_word = np.argsort(assigned, axis=None, kind="stable")
    sorted_words = assigned.ravel()[by_word]
    residuals = descriptors[by_word // words_each] - codebook.words[sorted_words]
    rotated = _sum_runs(residuals, np.searchsorted(sorted_words, words)) @ _ROTATION
    bits = np.hstack([rotated > 0, (counters[:, :, None] > _THERMOMETER).reshape(len(words), -1)])
    return CodedWords(words, np.packbits(bits, axis=1), rotated[:, :KEPT_RESIDUALS].copy())


def radius(pictures: int) -> int:
    return round(np.interp(pictures, [0, CROWD], [RADIUS, RADIUS_IN_A_CROWD]).item())


def similarity(distances: Ints) -> Floats:
    """What a pair of codes adds to a score, for distances within RADIUS."""
    return _SELECTIVITY[distances]


def tally(voted: Ints, votes: Floats, words_in: Ints, pictures: int) -> tuple[Ints, Floats]:
    """Those that score and their scores, from (V,) votes for the (V,) `voted`, which have so many words each.

    Each loses up to one vote, by how many `pictures` there are in all.
    """
    is_sparse = SORTED_UNDER * len(words_in) > len(voted)
    rows, voted = np.unique(voted, return_inverse=True) if is_sparse else (np.arange(len(words_in)), voted)
    counts, discount = np.bincount(voted), min(1, pictures / CROWD)
    scoring = np.flatnonzero(counts > int(discount))
    sums = np.bincount(voted, votes)[scoring]
    return rows[scoring], sums * (1 - discount / counts[scoring]) / np.sqrt(words_in[rows[scoring]])


def word_weights(pictures_with: Ints, pictures: int) -> Floats:
    """Of words that (W,) pictures have. Rarer ones weigh more, and the sum is alike in any collection."""
    rarity = np.log((pictures + 2) / (pictures_with + 0.5))
    weights = rarity * np.sqrt(len(rarity)) / max(rarity.sum(), 1e-9)
    return np.where(pictures_with > max(COMMON_FROM, 2 * np.median(pictures_with)), 0, weights)


def _sum_runs(rows: Floats, starts: Ints) -> Floats:
    """As `np.add.reduceat`, which is slow where most runs are one row long."""
    sums, lengths = rows[starts], np.diff(starts, append=len(rows))
    for offset in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > offset)
        sums[longer] += rows[starts[longer] + offset]
    return sums
