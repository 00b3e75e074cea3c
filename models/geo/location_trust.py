"""How far to trust a vote: by how the collection's own pictures fared with evidence as strong.

A confidence is the chance that the collection has seen the query's place at all, times the share of such
trials that fell within the radius. Trials alone cannot give the first, as none of them is a stranger.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from models.arrays import Floats
from models.geo.location_vote import FINEST_KM, TOWN_KM, Vote
from models.sphere import kilometres

# The radius is chosen to hold the truth this often, where the trials allow.
AIM = 0.9
# A trial that erred by more than this was simply wrong. A circle wide enough to hold it would say nothing.
WIDEST_KM = 100
# An estimate is withheld under the first confidence, supposing that the town is right, and an alternative under
# the second.
WEAKEST_ESTIMATE, WEAKEST_ALTERNATIVE = 0.2, 0.005
# Prior: that a picture which only looks like a town's streets is from that town, and not from one much like it.
SAME_TOWN_PRIOR = 0.3
# Trials whose evidence is within about this much of the query's speak for it.
BANDWIDTH = 0.3
# Beyond these ends, evidence is simply none, or certain.
WEAKEST, STRONGEST = 1.0, 4.0

# Prior: three trials in which a picture of the same spot was taken within a kilometre.
WITHIN_SIGHT_KM, WITHIN_SIGHT_TRIALS = 1.0, 3
# Prior: a quarter of a trial that failed, as any answer may be wholly wrong.
DOUBTING_TRIALS = 0.25
# A town's streets look alike, and no trial comes from one that the collection lacks. Where a query does so with
# more than this chance, its circle takes in the town. Higher keeps more circles small, and less sure.
MOST_UNSURVEYED, ACROSS_TOWN_KM = 0.125, 10.0

# A trial is precise (`sharp`) if its error is below this quantile of the distances within its town.
SHARP_BY_CHANCE = 0.25
# Look-alikes are not trusted where only the first share of their trials is precise, and fully from the second.
SHARP_SHARES = 0.35, 0.6
# Prior: five imprecise trials, so that small collections start untrusted.
IMPRECISE_TRIALS = 5
# The other towns' trials together count as so many of a town's own.
OTHER_TOWNS_TRIALS = 10


@dataclass(frozen=True)
class Clues:
    """What says how far to trust a vote: the best picture's total evidence, and the chances from `recognition`."""

    strength: float
    same_spot: float
    same_area: float
    same_street: float
    """Supposing that the query is from the area."""


@dataclass(frozen=True)
class Trial:
    """One of the collection's pictures as a query: its true place and the vote's, as (3,) unit vectors."""

    truth: Floats
    estimate: Floats
    clues: Clues


@dataclass(frozen=True)
class Circle:
    """The truth lies within the radius of a (3,) unit vector with this chance."""

    place: Floats
    radius_km: float
    confidence: float


@dataclass(frozen=True)
class Calibration:
    """T trials: their (T, 3) estimates and, each (T,), their evidence and how they fared."""

    estimates: Floats
    strengths: Floats
    errors_km: Floats
    by_looks: Floats
    """The chance that it was from the collection's area, with no picture of its own spot to go by."""
    sharp: Floats
    seen: Floats

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        truths = np.reshape([it.truth for it in trials], (-1, 3))
        estimates = np.reshape([it.estimate for it in trials], (-1, 3))
        errors = kilometres(truths, estimates)
        sharp = [
            error < _short_km(kilometres(truths, truth)) for truth, error in zip(truths, errors, strict=True)
        ]
        draft = cls(
            estimates,
            strengths=np.array([it.clues.strength for it in trials]),
            errors_km=errors,
            by_looks=np.array([it.clues.same_area * (1 - it.clues.same_spot) for it in trials]),
            sharp=np.array(sharp, float),
            seen=np.zeros(len(trials)),
        )
        return replace(draft, seen=np.array([draft.chance_seen(it.estimate, it.clues) for it in trials]))

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(*(np.load(directory / f"{field.name}.npy") for field in fields(cls)))

    def save(self, directory: Path) -> None:
        for name, array in vars(self).items():
            np.save(directory / name, array)

    def chance_seen(self, place: Floats, clues: Clues) -> float:
        """That the query is from somewhere that the collection has seen, given the place that it voted for."""
        return clues.same_spot + (1 - clues.same_spot) * clues.same_area * self.belief_in_looks(place)

    def belief_in_looks(self, place: Floats) -> float:
        """From 0 to 1: how well looks alone told one part of this town from another.

        They do in a survey of its streets. In an album, one beach or cat looks like the next, wherever it is.
        """
        own_town = kilometres(self.estimates, place) <= TOWN_KM
        weights = self.by_looks * np.where(own_town, 1, OTHER_TOWNS_TRIALS / max(len(own_town), 100))
        return float(
            np.interp(weights @ self.sharp / (weights.sum() + IMPRECISE_TRIALS), SHARP_SHARES, (0, 1))
        )

    def circles(self, vote: Vote, clues: Clues, same_town: float = SAME_TOWN_PRIOR) -> list[Circle]:
        """The estimate and its alternatives, likeliest first, or none. They are disjoint and sum to at most 1.

        `same_town` is the chance that a picture which looks like the vote's town is from there. Unless the
        spot itself is recognised, no confidence passes it.
        """
        best, *others = (mode.place for mode in vote.modes)
        seen = self.chance_seen(best, clues)
        unsurveyed = (seen - clues.same_spot) * (1 - clues.same_street)
        least_km = ACROSS_TOWN_KM if unsurveyed > MOST_UNSURVEYED * seen else FINEST_KM
        radius, held = self._radius(clues, least_km)
        if radius < ACROSS_TOWN_KM:
            seen -= unsurveyed
        # Trials seldom show one thing photographed in two places, but the vote does. Only a survey has tried
        # enough rivals within its own town.
        reach = max(radius, TOWN_KM * self.belief_in_looks(best))
        confidence = seen * min(held, vote.share_within(best, reach))
        trust = max(min(clues.same_spot / max(seen, 1e-9), 1), same_town)
        if confidence * min(trust / SAME_TOWN_PRIOR, 1) < WEAKEST_ESTIMATE:
            return []
        seen, confidence = trust * seen, trust * confidence

        # The misses are shared out by the vote outside the circle, as far as there is any.
        outside = max(1 - vote.share_within(best, radius), 1 - held)
        worth = (seen - confidence) * held / outside
        circles = [_circle(best, radius, confidence)]
        for place in sorted(others, key=lambda place: -vote.share_within(place, radius)):
            chance = min(worth * vote.share_within(place, radius), confidence)
            if chance >= WEAKEST_ALTERNATIVE and all(
                kilometres(it.place, place) > 2 * radius + FINEST_KM for it in circles
            ):
                circles.append(_circle(place, radius, chance))
        return circles

    def _radius(self, clues: Clues, least_km: float) -> tuple[float, float]:
        """The radius, rounded up to metres, and the share that it holds of the trials with evidence as strong."""
        gaps = self.strengths.clip(WEAKEST, STRONGEST) - np.clip(clues.strength, WEAKEST, STRONGEST)
        alike = self.seen * np.exp(-0.5 * np.square(gaps / BANDWIDTH))
        weights = np.append(alike, WITHIN_SIGHT_TRIALS * clues.same_spot)
        errors = np.append(self.errors_km, WITHIN_SIGHT_KM)
        total = weights.sum() + DOUBTING_TRIALS

        order = np.argsort(errors)[: np.count_nonzero(errors <= WIDEST_KM)]
        held = weights[order].cumsum()
        enough = np.searchsorted(held, min(AIM * (held[-1] + DOUBTING_TRIALS), 0.97 * held[-1]))
        radius = math.ceil(1000 * max(errors[order][enough], least_km)) / 1000
        return radius, float(weights[errors <= radius].sum() / total)


def _short_km(apart_km: Floats) -> float:
    """The error under which a trial is precise. Zero where a town's pictures share one spot."""
    return float(np.quantile(apart_km[apart_km <= TOWN_KM], SHARP_BY_CHANCE))


def _circle(place: Floats, radius_km: float, confidence: float) -> Circle:
    """The confidence is rounded down, so that the sum cannot pass 1."""
    return Circle(place, radius_km, math.floor(1000 * confidence) / 1000)
