"""47 of a word's 160 bits, so that the code and its picture's row make one 64-bit number.

The query makes up for part of the loss. It still has its residuals, so a differing bit counts by how far the query's
own value is from zero (an asymmetric distance).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.words.match_kernel import KEPT_RESIDUALS, CodedWords

SHORT_BITS = 47
SHORT_MASK = (1 << SHORT_BITS) - 1
# Two steps of each WSA value's thermometer. They take the places of eight signs, and the other 39 stay where they are.
_ARRANGEMENT = 0x24242424
_APPEARANCE = SHORT_MASK & ~_ARRANGEMENT
# A sign weighs from 0 to 3, and this much at the mean margin. A bit of the arrangement weighs 1.
_MEAN_WEIGHT = 1.3
# From the share of the weight that differs to the full codes' distance, fitted so that true matches score alike.
_LEAST_DISTANCE, _DISTANCE_A_SHARE = 15, 145


def shortened(codes: Ints) -> Ints:
    """(N,), from (N, 20) bytes of full codes."""
    signs, arrangement = codes[:, :8].view("<u8")[:, 0], codes[:, 16:].view("<u4")[:, 0]
    short: Ints = signs & _APPEARANCE | arrangement & _ARRANGEMENT
    return short


@dataclass(frozen=True)
class ShortQuery:
    """A query's (W,) short `codes`. A bit weighs 1 if it is set in `light`, and 2 more if it is set in `heavy`."""

    codes: Ints
    light: Ints
    heavy: Ints

    @classmethod
    def of(cls, query: CodedWords) -> Self:
        assert query.residuals is not None
        margins = np.abs(query.residuals)
        weights = (_MEAN_WEIGHT * margins / (margins.mean(axis=1, keepdims=True) + 1e-9) + 0.5).astype(
            np.uint8
        )
        weights = np.minimum(weights, 3)
        return cls(
            shortened(query.codes), _as_numbers(weights & 1 > 0) | _ARRANGEMENT, _as_numbers(weights > 1)
        )

    @property
    def distance_a_weight(self) -> Floats:
        """(W,): how much further apart the full codes are taken to be for each unit of weight that differs."""
        steps: Floats = _DISTANCE_A_SHARE / (np.bitwise_count(self.light) + 2 * np.bitwise_count(self.heavy))
        return steps

    def limits(self, radius: int) -> Ints:
        """(W,): a code lies within the radius if less weight than this differs."""
        return np.ceil((radius - _LEAST_DISTANCE) / self.distance_a_weight).astype(np.int64)

    def distances(self, counts: Ints, differing: Ints) -> Ints:
        """The estimated distances of the full codes, from the weights that differ in (W,) `counts` of codes."""
        return (_LEAST_DISTANCE + differing * np.repeat(self.distance_a_weight, counts)).astype(np.intp)


def _as_numbers(signs: Mask) -> Ints:
    """(W,), from a choice among the first signs, (W, KEPT_RESIDUALS)."""
    packed = np.zeros((len(signs), 8), np.uint8)
    packed[:, : KEPT_RESIDUALS // 8] = np.packbits(signs, axis=1)
    numbers: Ints = packed.view("<u8")[:, 0] & _APPEARANCE
    return numbers
