"""Geocoding: a photo is a video of one frame, and both are a bag of the collection's geotagged scenes."""

import numpy as np

from app.places import place_name
from app.query import Query
from app.ranking import RECIPES, rank
from app.schemas import Estimate, Geocode, Location, Scene
from app.search import best_matches, with_records
from indexer.errors import Conflict
from indexer.records import Filters
from indexer.snapshot import Snapshot
from models.classifier import softmax
from models.location_vote import vote
from models.sphere import to_location, to_vectors

LOCATED = Filters(located=True)
NO_LOCATIONS = "No image has a location. Index photos with GPS tags, or give a manifest lat and lon columns."


def geocode(snapshot: Snapshot, query: Query) -> Geocode:
    allowed = snapshot.mask(LOCATED)
    if not allowed.any():
        raise Conflict(NO_LOCATIONS)
    rankings = [rank(snapshot, probe, allowed, RECIPES["auto"]) for probe in query.probes]
    pairs = list(with_records(snapshot, best_matches(query.probes, rankings)[:40], LOCATED))
    weights = softmax(np.array([match.score for match, _ in pairs]) / 0.02)
    places = to_vectors(np.array([(r.location.lat, r.location.lon) for _, r in pairs if r.location]))
    modes = vote(places, weights, 4)
    estimates = [
        Estimate(
            **vars(to_location(m.vector)),
            radius_km=m.spread_km,
            confidence=m.share,
            place=place_name(m.vector),
        )
        for m in modes
    ]
    return Geocode(
        estimate=estimates[0],
        alternatives=estimates[1:],
        evidence=[
            match.result(record)
            for (match, record), voted in zip(pairs, modes[0].voters, strict=True)
            if voted
        ][:8],
        scenes=[
            Scene.of(record, activation=w)
            for (_, record), w in zip(pairs[:8], weights, strict=False)
            if query.is_video
        ],
        embedded_location=query.location and Location(**vars(query.location)),
    )
