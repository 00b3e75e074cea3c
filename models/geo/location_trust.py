"""How far to trust a location: by how the collection's own pictures fared with evidence as strong."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from models.arrays import Floats
from models.geo.location_vote import FINEST_KM

# The radius is chosen to hold the truth this often, where the trials allow.
AIM = 0.9
# Trials whose evidence is within about this much of the query's speak for it.
BANDWIDTH = 0.3
# Beyond these ends, evidence is simply none, or certain.
WEAKEST, STRONGEST = 1.0, 4.0
# Trials are the collection's own pictures, by its own photographers. A newcomer's errors run a little larger.
NEWCOMER = 1.1
ANTIPODES_KM = 20_016

# What holds before any trial, as evidence, error and weight. A match confirmed beyond doubt was taken within
# sight of the same thing; any answer at all may be wholly wrong.
_WITHIN_SIGHT = STRONGEST, 1.0, 3.0
_DOUBT = 0.25


@dataclass(frozen=True)
class Calibration:
    """T trials: their (T,) `strengths`, and the (T, modes) `errors_km` of the estimate and its alternatives."""

    strengths: Floats
    errors_km: Floats

    @classmethod
    def untried(cls) -> Self:
        return cls(np.zeros(0), np.zeros((0, 1)))

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(np.load(directory / "strengths.npy"), np.load(directory / "errors_km.npy"))

    def save(self, directory: Path) -> None:
        for name, array in vars(self).items():
            np.save(directory / name, array)

    def radius_km(self, strength: float) -> float:
        errors, weights = self._alike(strength, 0)
        order = np.argsort(errors)
        held = weights[order].cumsum()
        if held[-1] < _DOUBT:
            return ANTIPODES_KM
        enough = np.searchsorted(held, min(AIM * (held[-1] + _DOUBT), 0.97 * held[-1]))
        return float(np.clip(errors[order][enough], FINEST_KM, ANTIPODES_KM))

    def confidence(self, strength: float, radius_km: float, mode: int = 0) -> float:
        """The chance that the truth lies within the radius of the estimate (mode 0) or of an alternative."""
        if radius_km >= ANTIPODES_KM:
            return 1
        errors, weights = self._alike(strength, mode)
        return float(weights[errors <= radius_km].sum() / (weights.sum() + _DOUBT))

    def _alike(self, strength: float, mode: int) -> tuple[Floats, Floats]:
        """The errors of one mode, and the weight that each has for this strength."""
        prior_strength, prior_error, prior_weight = _WITHIN_SIGHT
        tried = (
            self.errors_km[:, mode]
            if mode < self.errors_km.shape[1]
            else np.full(len(self.strengths), np.inf)
        )
        gaps = np.append(self.strengths, prior_strength).clip(WEAKEST, STRONGEST) - np.clip(
            strength, WEAKEST, STRONGEST
        )
        weights = np.exp(-0.5 * np.square(gaps / BANDWIDTH))
        weights[-1] *= prior_weight
        return np.append(NEWCOMER * tried, np.inf if mode else prior_error), weights
