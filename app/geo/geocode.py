"""Geocoding's answer: the places, how sure they are, and the pictures behind them."""

from dataclasses import astuple

import numpy as np

from app.geo.calibrating import CALIBRATION
from app.geo.locating import ALIKE_FROM, LOCATED, Fix, locate, rank_scenes
from app.geo.world_places import WorldPlaces
from app.retrieval.others import others
from app.retrieval.query import Query
from app.retrieval.ranking import Ranking
from app.retrieval.search import best_matches, rescored
from app.schemas import Estimate, Geocode, Location, Result, Scene
from indexer.catalogue import derived
from indexer.catalogue.records import Record
from indexer.errors import Conflict
from indexer.indexes.snapshot import Snapshot
from models.geo.location_trust import SAME_TOWN_PRIOR, Calibration, Circle
from models.geo.towns import place_name
from models.sphere import to_location, to_vectors

NO_LOCATIONS = "No image has a location. Index photos with GPS tags, or give a manifest lat and lon columns."
UNLIKE = "No geotagged photo looks like it."
ONLY_ALIKE = "Some geotagged photos look a little like it, but none is known to show the same place."
SCATTERED = "The geotagged photos that match it do not agree on a place."
PLACELESS = "It shows a page, a dish or an object, which could be anywhere."
SHOWN = 8


def geocode(
    snapshot: Snapshot, query: Query, world: WorldPlaces | None = None, rescore: bool = True
) -> Geocode:
    """The query's place. A `world` rules out other towns, and answers where the collection cannot.

    To `rescore` the evidence, as a search would score it, costs a second search.
    """
    rankings = rank_scenes(snapshot, query.probes, others(snapshot, query, LOCATED))
    fix = locate(snapshot, rankings)
    if fix is None and world is None:
        raise Conflict(NO_LOCATIONS)
    same_town = (
        world.same_town(snapshot, query, fix.vote.modes[0].place) if world and fix else SAME_TOWN_PRIOR
    )
    estimates = [estimate_of(circle) for circle in circles_of(snapshot, fix, same_town)] if fix else []
    evidence = _evidence(snapshot, query, rankings, fix, rescore) if fix and estimates else []
    if world and not estimates:
        estimates = world.estimates(snapshot, query, fix)
    activated = (
        zip(fix.scenes[:SHOWN], fix.vote.weights.tolist(), strict=False) if fix and query.is_video else ()
    )
    return Geocode(
        estimate=estimates[0] if estimates else None,
        reason=None if estimates else _reason(None if world else fix),
        alternatives=estimates[1:],
        provisional=bool(derived.stale(snapshot.catalogue, [CALIBRATION])),
        evidence=evidence,
        scenes=[Scene.of(scene, activation=round(activation, 6)) for scene, activation in activated],
        embedded_location=query.location and Location(**vars(query.location)),
        embedded_place=query.location and place_name(to_vectors(np.array(astuple(query.location)))),
    )


def circles_of(snapshot: Snapshot, fix: Fix, same_town: float = SAME_TOWN_PRIOR) -> list[Circle]:
    """The places that the collection supports, likeliest first: none for a stranger."""
    return (snapshot.piece(CALIBRATION) or Calibration.of([])).circles(fix.vote, fix.clues, same_town)


def estimate_of(circle: Circle) -> Estimate:
    location = to_location(circle.place)
    return Estimate(
        lat=round(location.lat, 7),
        lon=round(location.lon, 7),
        radius_km=circle.radius_km,
        confidence=circle.confidence,
        place=place_name(circle.place, circle.radius_km),
    )


def _reason(fix: Fix | None) -> str:
    if fix is None:
        return PLACELESS
    if fix.clues.same_spot > 0.5:
        return SCATTERED
    return ONLY_ALIKE if fix.clues.same_area >= ALIKE_FROM else UNLIKE


def _evidence(
    snapshot: Snapshot, query: Query, rankings: list[Ranking], fix: Fix, rescore: bool
) -> list[Result]:
    matches = {match.frame_id: match for match in best_matches(query.probes, rankings)}
    voters = [scene for scene, voted in zip(fix.scenes, fix.vote.modes[0].voters, strict=True) if voted]
    shown: dict[int, Record] = {}  # by image, so that a video shows only its best moment
    for scene in sorted(voters, key=lambda scene: -matches[scene.frame_id].score):
        if len(shown) < SHOWN:
            shown.setdefault(scene.id, scene)
    scenes = {scene.frame_id: scene for scene in shown.values()}
    found = [matches[it] for it in scenes]
    return [it.result(scenes[it.frame_id]) for it in (rescored(snapshot, found) if rescore else found)]
