"""Where a picture was taken: a vote on the sphere among its geotagged neighbours, and how far to trust it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from models.arrays import Floats, Mask
from models.sphere import kilometres

# Votes agree at every scale from a street corner to a continent, so no setting need fit the collection.
SCALES_KM = 0.015 * 4.0 ** np.arange(9)


@dataclass(frozen=True)
class Place:
    """A (3,) unit vector, the (N,) `voters` behind it, and their share of all the votes."""

    vector: Floats
    voters: Mask
    share: float
    spread_km: float


def vote(places: Floats, weights: Floats, count: int) -> list[Place]:
    """Up to `count` modes of (N, 3) places with (N,) weights that sum to one, likeliest first."""
    apart = kilometres(places[:, None], places)
    agreement = np.exp(-0.5 * (apart[..., None] / SCALES_KM) ** 2).mean(axis=2)
    modes: list[Place] = []
    left = np.ones(len(places), bool)
    while left.any() and len(modes) < count:
        best = np.where(left, agreement @ (weights * left), -1).argmax()
        voters = left & (apart[best] <= max(0.1, 0.1 * float(np.median(apart[best]))))
        modes.append(
            Place(places[best], voters, float(weights[voters].sum()), float(apart[best][voters].max()))
        )
        left &= ~voters
    return modes


@dataclass(frozen=True)
class Calibration:
    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls()
