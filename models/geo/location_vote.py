"""Where a picture was taken: a vote on the sphere among geotagged pictures."""

import math
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Mask, unit
from models.sphere import kilometres

KM_A_DEGREE = 111.2
# About what a phone's GPS can tell apart.
FINEST_KM = 0.015
# Places this close together count as one town.
TOWN_KM = 25
# Votes for a recognised spot agree at any scale from a street corner to a country.
SPOT_SCALES_KM = FINEST_KM * 3.0 ** np.arange(9)
# Votes for a likely region agree within this share of their usual distance apart, be that a city or the world.
REGION_SHARE = 0.1
# Pictures within this share of that scale are one outing, whose weight grows only as the root of their number.
OUTING_SHARE = 0.1


@dataclass(frozen=True)
class Mode:
    """A peak of the vote: a (3,) unit vector, and which of the (N,) votes lie within `reach_km` of it."""

    place: Floats
    voters: Mask
    reach_km: float


@dataclass(frozen=True)
class Vote:
    """The voters' (N, 3) `places` and (N,) `weights`, and the `modes` that they chose, likeliest first."""

    places: Floats
    weights: Floats
    modes: list[Mode]

    def share_within(self, place: Floats, radius_km: float) -> float:
        return float(self.weights[kilometres(self.places, place) <= radius_km].sum() / self.weights.sum())


def vote_for_spot(places: Floats, weights: Floats, count: int) -> list[Mode]:
    """Up to `count` modes, likeliest first, of (N, 3) places whose pictures show the query's own scene."""
    apart = kilometres(places[:, None], places)
    scales = SPOT_SCALES_KM[: max(1, np.searchsorted(SPOT_SCALES_KM, _region_km(apart)))]
    return _modes(places, apart, weights, scales, count)


def vote_for_region(places: Floats, weights: Floats, count: int) -> list[Mode]:
    """The same, where the pictures only look alike and no single one can be believed."""
    apart = kilometres(places[:, None], places)
    scale = _region_km(apart)
    outing = (apart <= OUTING_SHARE * scale).sum(axis=1)
    return _modes(places, apart, weights / np.sqrt(outing), np.array([scale]), count)


def decimals_for(radius_km: float) -> int:
    """The decimals of a degree that a radius supports: the last is worth at most a fifth of it."""
    return max(0, math.ceil(math.log10(5 * KM_A_DEGREE / radius_km)))


def _region_km(apart: Floats) -> float:
    return max(FINEST_KM, REGION_SHARE * float(np.median(apart)))


def _modes(places: Floats, apart: Floats, weights: Floats, scales: Floats, count: int) -> list[Mode]:
    agreement = _closeness(apart, scales[:, None, None]).mean(axis=0)
    reach = 2 * float(scales[min(1, len(scales) - 1)])
    modes: list[Mode] = []
    left = weights > 0
    while left.any() and len(modes) < count:
        best = np.where(left, agreement @ (weights * left), -1).argmax()
        voters = left & (apart[best] <= reach)
        # Averaging only within a street keeps the place a real one. Vectors know no pole or date line.
        pull = weights * voters * _closeness(apart[best], FINEST_KM)
        modes.append(Mode(unit(pull / pull.sum() @ places), voters, reach))
        left = left & ~voters
    return modes


def _closeness(apart: Floats, scale_km: Floats | float) -> Floats:
    closeness: Floats = np.exp(-0.5 * np.square(apart / scale_km))
    return closeness
