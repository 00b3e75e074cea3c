"""Geocoding: how far the estimate lies from the truth, and whether its radius and confidence said so."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

import numpy as np

from app import schemas
from app.answers.engine import Engine
from app.evaluate import metrics
from app.evaluate.asking import CannotJudge, ask_all
from app.evaluate.evaluation import SHOWN, Evaluation, Measure, Shown, by_part, calibration_panel, percent
from app.retrieval.query import Query
from indexer.progress import Progress, no_progress
from indexer.sync.sources import SourceFile
from models.location import EARTH_RADIUS_KM, Location
from models.sphere import kilometres, to_vectors

RADII_KM = (0.025, 0.1, 0.5, 1, 25, 200, 750, 2500)
# The error of a query that got no estimate.
FARTHEST_KM = math.pi * EARTH_RADIUS_KM
# From here the page says "Where it is", and below "Where it might be".
CONFIDENT = 0.5


def distance(km: float) -> str:
    return f"{1000 * km:.0f} m" if km < 1 else f"{km:,.{0 if km > 100 else 1}f} km".replace(".0 ", " ")


MEASURES = {f"within_{km}_km": Measure(f"within {distance(km)}") for km in RADII_KM} | {
    "median_error_km": Measure("median error", distance),
    "estimated": Measure("given an estimate"),
    "confident": Measure(f"with confidence of {CONFIDENT:.0%} or more"),
    "mean_confidence": Measure("mean confidence"),
    "within_own_radius": Measure("truly within radius_km"),
    "median_radius_km": Measure("median radius_km", distance),
    "error_at_confidence_km": Measure("error's quantile at the mean confidence", distance),
}


@dataclass(frozen=True)
class Placing:
    truth: Location
    estimate: schemas.Estimate | None
    reason: str | None
    shown: list[Shown]

    @property
    def error_km(self) -> float:
        return _between(self.truth, self.estimate) if self.estimate else FARTHEST_KM

    @property
    def badness(self) -> float:
        return self.error_km if self.error_km > RADII_KM[0] else 0

    def verdict(self) -> str:
        if not (it := self.estimate):
            return f"No estimate. {self.reason}"
        return (
            f"{distance(self.error_km)} off. Placed at {it.place or f'{it.lat:.3f}, {it.lon:.3f}'}, "
            f"within {distance(it.radius_km)} at {percent(it.confidence)}."
        )

    def facts(self) -> dict[str, Any]:
        estimate = self.estimate and self.estimate.model_dump()
        return {
            "location": vars(self.truth),
            "estimate": estimate,
            "reason": self.reason,
            "error_km": self.error_km,
        }


def evaluate_geocode(
    engine: Engine, files: Sequence[SourceFile], progress: Progress = no_progress
) -> Evaluation:
    def judge(source: SourceFile, query: Query) -> Placing:
        truth = source.location or query.location
        if truth is None:
            raise CannotJudge("It has no location, in a manifest or a GPS tag.")
        return placing(truth, engine.geocode(query))

    answers = ask_all(engine, files, judge, progress)
    bins = metrics.calibration_bins(*_claims(list(answers.judged.values())))
    return Evaluation(
        "geocode",
        "Great-circle distance from the estimate, which is made from pixels alone, to the query's location.",
        answers,
        MEASURES,
        by_part(answers, figures),
        panels=[calibration_panel(bins, "truly within radius_km")] if bins else [],
    )


def placing(truth: Location, answer: schemas.Geocode) -> Placing:
    shown = [
        Shown(it, f"{distance(_between(truth, it.location))} away", None)
        for it in answer.evidence[:SHOWN]
        if it.location
    ]
    return Placing(truth, answer.estimate, answer.reason, shown)


def figures(placings: Sequence[Placing]) -> dict[str, Any]:
    """A query without an estimate misses every radius, and claims no confidence."""
    errors = [it.error_km for it in placings]
    found = {f"within_{km}_km": metrics.share_within(errors, km) for km in RADII_KM}
    found["median_error_km"] = median(errors)
    confidences, kept = _claims(placings)
    found["estimated"] = len(confidences) / len(placings)
    found["confident"] = sum(it >= CONFIDENT for it in confidences) / len(placings)
    if not confidences:
        return found
    return found | {
        "mean_confidence": fmean(confidences),
        "within_own_radius": fmean(kept),
        "median_radius_km": median(it.estimate.radius_km for it in placings if it.estimate),
        "error_at_confidence_km": metrics.radius_holding(
            [it.error_km for it in placings if it.estimate], fmean(confidences)
        ),
    }


def _claims(placings: Sequence[Placing]) -> tuple[list[float], list[bool]]:
    """Each estimate's confidence, and whether the truth did lie within its radius."""
    claims = [(it.estimate, it.error_km) for it in placings if it.estimate]
    return [it.confidence for it, _ in claims], [error <= it.radius_km for it, error in claims]


def _between(a: Location, b: schemas.Location) -> float:
    return float(kilometres(*to_vectors(np.array([(a.lat, a.lon), (b.lat, b.lon)]))))
