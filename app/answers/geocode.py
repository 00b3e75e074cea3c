"""Geocoding's answer: the places, how sure they are, and the pictures behind them."""

import math

from app.answers.calibrating import CALIBRATION
from app.answers.locating import LOCATED, Fix, locate, rank_scenes
from app.answers.places import place_name
from app.answers.search import best_matches
from app.retrieval.query import Query
from app.schemas import Estimate, Geocode, Location, Result, Scene
from indexer.errors import Conflict
from indexer.indexes.snapshot import Snapshot
from models.geo.location_trust import Calibration
from models.sphere import to_location

NO_LOCATIONS = "No image has a location. Index photos with GPS tags, or give a manifest lat and lon columns."
SHOWN = 8
# An alternative less likely than this is not worth showing.
FAINTEST = 0.005


def geocode(snapshot: Snapshot, query: Query) -> Geocode:
    rankings = rank_scenes(snapshot, query.probes, snapshot.mask(LOCATED))
    fix = locate(snapshot, rankings)
    if fix is None:
        raise Conflict(NO_LOCATIONS)
    estimate, *alternatives = _estimates(fix, snapshot.piece(CALIBRATION) or Calibration.untried())
    matches = {match.frame_id: match for match in best_matches(query.probes, rankings)}
    voters = [scene for scene, voted in zip(fix.scenes, fix.modes[0].voters, strict=True) if voted]
    evidence: dict[int, Result] = {}  # by image, so that a video shows only its best moment
    for scene in sorted(voters, key=lambda scene: -matches[scene.frame_id].score):
        if scene.id not in evidence and len(evidence) < SHOWN:
            evidence[scene.id] = matches[scene.frame_id].result(scene)
    activated = zip(fix.scenes[:SHOWN] if query.is_video else [], fix.activations.tolist(), strict=False)
    return Geocode(
        estimate=estimate,
        alternatives=sorted(
            (it for it in alternatives if it.confidence >= FAINTEST), key=lambda it: -it.confidence
        ),
        evidence=list(evidence.values()),
        scenes=[Scene.of(scene, activation=round(activation, 6)) for scene, activation in activated],
        embedded_location=query.location and Location(**vars(query.location)),
    )


def _estimates(fix: Fix, calibration: Calibration) -> list[Estimate]:
    estimates = []
    for number, mode in enumerate(fix.modes):
        radius = mode.reach_km if number else calibration.radius_km(fix.strength)
        location = to_location(mode.place)
        estimates.append(
            Estimate(
                lat=round(location.lat, 7),
                lon=round(location.lon, 7),
                radius_km=math.ceil(radius * 1000) / 1000,
                confidence=round(calibration.confidence(fix.strength, radius, number), 3),
                place=place_name(mode.place),
            )
        )
    return estimates
