"""From a query to places. A photo is a video of one frame, and both are a bag of geotagged scenes."""

from dataclasses import dataclass

import numpy as np

from app.retrieval.query import Probe
from app.retrieval.ranking import Ranking, Recipe, rank
from indexer.indexes.snapshot import Snapshot
from indexer.store import records
from indexer.store.filters import Filters
from indexer.store.records import Record
from models.arrays import Floats, Mask, largest
from models.geo.bag_of_scenes import Assignment, Pooling, bag_of_scenes
from models.geo.location_vote import Mode, vote_for_region, vote_for_spot
from models.matching.evidence import Weights
from models.sphere import to_vectors

LOCATED = Filters(located=True)
MODES = 4
VOTERS = 100
# Every street looks like every other, so detail counts for more here than in search, and expansion misleads.
PLACE_RECIPE = Recipe(
    Weights(words=0.1, resemblance=7, aligned_colour=0, geometry=0.6, confirmation=0, expansion=0),
    shortlist=60,
    to_verify=16,
    second_looks=False,
)
# With less evidence than this for any scene, the spot is not recognised, and only a region can be guessed.
RECOGNISED_FROM = 1.75
# A scene with this much less evidence than a frame's best gets 1/e of its activation; likewise in cosine.
SPOT_SOFTNESS = 0.15
REGION_SOFTNESS = 0.2


@dataclass(frozen=True)
class Bag:
    assignment: Assignment = "soft"
    pooling: Pooling = "max"


@dataclass(frozen=True)
class Fix:
    """The (N,) `scenes` that voted, strongest first, with their (N,) `activations`, and what they chose."""

    modes: list[Mode]
    strength: float
    scenes: list[Record]
    activations: Floats


def rank_scenes(snapshot: Snapshot, probes: list[Probe], dictionary: Mask) -> list[Ranking]:
    return [rank(snapshot, probe, dictionary, PLACE_RECIPE) for probe in probes]


def locate(snapshot: Snapshot, rankings: list[Ranking], bag: Bag = Bag()) -> Fix | None:
    """None if the rankings hold no geotagged picture."""
    frame_ids = np.unique(np.concatenate([ranking.frame_ids for ranking in rankings]))
    if not len(frame_ids):
        return None
    strength = max(float(ranking.totals[0]) for ranking in rankings)
    recognised = [ranking for ranking in rankings if ranking.totals[0] >= RECOGNISED_FROM or ranking.verified]
    rankings = recognised or rankings
    similarities = np.full((len(rankings), len(frame_ids)), -np.inf)
    for row, ranking in zip(similarities, rankings, strict=True):
        row[np.searchsorted(frame_ids, ranking.frame_ids)] = ranking.totals if recognised else ranking.cosines
    softness = SPOT_SOFTNESS if recognised else REGION_SOFTNESS
    activations = bag_of_scenes(similarities, bag.assignment, bag.pooling, softness)

    chosen = frame_ids[largest(activations, min(VOTERS, int(np.count_nonzero(activations))))]
    found = records.by_frame_ids(snapshot.catalogue, chosen.tolist(), LOCATED)
    scenes = list({scene.frame_id: scene for scene in found}.values())  # copies of a picture have one vote
    if not scenes:
        return None
    weights = activations[np.searchsorted(frame_ids, [scene.frame_id for scene in scenes])]
    vote = vote_for_spot if recognised else vote_for_region
    return Fix(vote(places_of(scenes), weights, MODES), strength, scenes, weights)


def places_of(located: list[Record]) -> Floats:
    """(N, 3) unit vectors."""
    return to_vectors(np.array([(it.location.lat, it.location.lon) for it in located if it.location]))
