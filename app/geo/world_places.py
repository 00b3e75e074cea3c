"""Places beyond the collection: the text model's vote, joined with the collection's places and look-alikes."""

import math

import numpy as np

from app.geo.calibrating import CALIBRATION
from app.geo.locating import LOCATED, Fix, places_of
from app.retrieval.query import Query
from app.schemas import Estimate
from app.siglip.knowledge import TextSwitch
from indexer.filters import store as filtered
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, unit
from models.classification.logistic import probability
from models.geo.location_vote import decimals_for
from models.geo.towns import WIDEST_NAMED_KM
from models.geo.world_vote import Guess, World
from models.sphere import to_location

# The geotagged frames that stand for where the collection's photos are taken. More hardly changes the prior.
PRIOR_SAMPLE = 2000
# A wider circle than the first is named for its region alone, and one wider than the second is not named.
AROUND_A_TOWN_KM, AROUND_A_REGION_KM = 200, 1500


class WorldPlaces:
    """SigLIP's vote among the world's places, with a collection's own places as its prior. Thread-safe."""

    def __init__(self, text: TextSwitch) -> None:
        self._text = text
        self._prior: tuple[object, Floats | float] = None, 0

    def estimates(self, snapshot: Snapshot, query: Query, fix: Fix | None) -> list[Estimate]:
        """The estimates, likeliest first. There are none for what looks the same everywhere."""
        world = self._text.knowledge().world
        look_alikes = world.support(fix.vote.places, fix.vote.weights) if fix else 0
        picture, calibration = self._picture(query), snapshot.catalogue.preset.tuning["places"]["world"]
        guesses = world.locate(picture, self._support(snapshot, world), look_alikes, calibration=calibration)
        return [_estimate(it) for it in guesses]

    def same_town(self, snapshot: Snapshot, query: Query, place: Floats) -> float:
        """The chance that a query which looks like the town of a (3,) `place` is from there, and from no other."""
        measures = self._text.knowledge().world.town_measures(self._picture(query), place)
        return float(probability(snapshot.catalogue.preset.tuning["places"]["town"], measures))

    def _picture(self, query: Query) -> Floats:
        return unit(np.mean(self._text.pictures(query), axis=0))

    def _support(self, snapshot: Snapshot, world: World) -> Floats | float:
        """The collection's places as a prior. It is kept until the next calibration, which follows their changes."""
        calibration, (made_for, support) = snapshot.piece(CALIBRATION), self._prior
        if calibration is not made_for:
            frame_ids = np.flatnonzero(snapshot.mask(LOCATED))
            sample = frame_ids[:: len(frame_ids) // PRIOR_SAMPLE + 1].tolist()
            located = filtered.by_frame_ids(snapshot.catalogue, sample, LOCATED)
            support = world.support(places_of(located)) if located else 0
            self._prior = calibration, support
        return support


def _estimate(guess: Guess) -> Estimate:
    # At least one decimal, so that the centre stays on the town that won the vote.
    location, decimals = to_location(guess.place), max(decimals_for(guess.radius_km), 1)
    return Estimate(
        lat=round(location.lat, decimals),
        lon=round(location.lon, decimals),
        radius_km=guess.radius_km,
        confidence=math.floor(1000 * guess.confidence) / 1000,  # so that the sum cannot pass 1
        place=_name(guess),
        source="world",
    )


def _name(guess: Guess) -> str | None:
    """A town, a region or nothing, as the radius allows."""
    if guess.radius_km <= AROUND_A_TOWN_KM:
        return guess.name if guess.radius_km <= WIDEST_NAMED_KM else f"around {guess.name}"
    return f"in or near {guess.region}" if guess.radius_km <= AROUND_A_REGION_KM else None
