"""From a query to places. A photo is a video of one frame, and both are a bag of geotagged scenes."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from app.retrieval.query import Probe
from app.retrieval.ranking import Ranking, rank
from app.retrieval.recipes import place_recipe
from indexer.catalogue.records import Record
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Mask, largest
from models.geo.bag_of_scenes import Assignment, Pooling, bag_of_scenes
from models.geo.location_trust import WEAKEST_ESTIMATE, Clues
from models.geo.location_vote import TOWN_KM, Vote, vote_for_region, vote_for_spot
from models.geo.recognition import likeness, over_frames, same_spot
from models.sphere import kilometres, to_vectors

LOCATED = Filters(located=True)
# The modes of the vote that are sought. Most lie within the estimate's radius, and are no alternative to it.
MODES = 8
VOTERS = 100
# A frame with less evidence than this for any scene does not vote, unless all have so little.
RECOGNISED_FROM = 1.75
# With less chance than this of being from the collection's area, such a query can only vote for a region.
ALIKE_FROM = 0.02
# A scene with this much less evidence than a frame's best gets 1/e of its activation; likewise in cosine.
SPOT_SOFTNESS = 0.12
REGION_SOFTNESS = 0.2


@dataclass(frozen=True)
class Bag:
    """The settings of the bag of scenes."""

    assignment: Assignment = "soft"
    pooling: Pooling = "max"


@dataclass(frozen=True)
class Fix:
    """A query's vote: the `scenes` that voted, strongest first, their `vote`, and the `clues` to its worth.

    Even a stranger has one, as its look-alikes still vote for a region.
    """

    scenes: list[Record]
    vote: Vote
    clues: Clues


def rank_scenes(snapshot: Snapshot, probes: list[Probe], dictionary: Mask) -> list[Ranking]:
    return [rank(snapshot, probe, dictionary, place_recipe(snapshot)) for probe in probes]


def locate(snapshot: Snapshot, rankings: list[Ranking], bag: Bag = Bag()) -> Fix | None:
    """The vote of a query's rankings, one for each frame. None if they hold no geotagged picture."""
    rankings = [ranking for ranking in rankings if len(ranking.frame_ids)]
    if not rankings:
        return None
    recognised = [ranking for ranking in rankings if ranking.totals[0] >= RECOGNISED_FROM or ranking.verified]
    frames = [likeness(ranking.totals, ranking.cosines) for ranking in rankings]
    area, street = (
        over_frames(snapshot.catalogue.preset.tuning["places"][it], frames) for it in ("area", "street")
    )
    for_spot = bool(recognised) or area >= ALIKE_FROM
    activations = _activations(recognised or rankings, for_spot, bag)
    found = filtered.by_frame_ids(snapshot.catalogue, list(activations), LOCATED)
    scenes = list({scene.frame_id: scene for scene in found}.values())  # copies of a picture have one vote
    if not scenes:
        return None

    by_frame = [_same_spots(ranking) for ranking in rankings]
    spots = np.array([max(chances.get(scene.frame_id, 0) for chances in by_frame) for scene in scenes])
    if (matched := spots >= WEAKEST_ESTIMATE).any():
        scenes = list(compress(scenes, _in_towns_of(places_of(scenes), matched)))
    places, weights = places_of(scenes), np.array([activations[scene.frame_id] for scene in scenes])
    modes = (vote_for_spot if for_spot else vote_for_region)(places, weights, MODES)
    strength = max(float(ranking.totals[0]) for ranking in rankings)
    clues = Clues(strength, float(spots.max()), area, street)
    return Fix(scenes, Vote(places, weights, modes), clues)


def _activations(rankings: list[Ranking], for_spot: bool, bag: Bag) -> dict[int, float]:
    """The strongest activations of the bag of scenes, by frame id and in order."""
    frame_ids = np.unique(np.concatenate([ranking.frame_ids for ranking in rankings]))
    similarities = np.full((len(rankings), len(frame_ids)), -np.inf)
    for row, ranking in zip(similarities, rankings, strict=True):
        row[np.searchsorted(frame_ids, ranking.frame_ids)] = ranking.totals if for_spot else ranking.cosines
    softness = SPOT_SOFTNESS if for_spot else REGION_SOFTNESS
    activations = bag_of_scenes(similarities, bag.assignment, bag.pooling, softness)
    chosen = largest(activations, min(VOTERS, int(np.count_nonzero(activations))))
    return dict(zip(frame_ids[chosen].tolist(), activations[chosen].tolist(), strict=True))


def _same_spots(ranking: Ranking) -> dict[int, float]:
    """The chance that each ranked frame shows the query's own spot, by frame id."""
    frame_ids = ranking.frame_ids.tolist()
    inliers = np.array([found.inliers if (found := ranking.verified.get(it)) else 0 for it in frame_ids])
    return dict(zip(frame_ids, same_spot(inliers, ranking.cosines, ranking.totals).tolist(), strict=True))


def _in_towns_of(places: Floats, matched: Mask) -> Mask:
    """Which places are in a town of the `matched` ones. A look-alike elsewhere is no rival to those."""
    near: Mask = kilometres(places[:, None], places[matched]).min(axis=1) <= TOWN_KM
    return near


def places_of(located: list[Record]) -> Floats:
    """(N, 3) unit vectors."""
    return to_vectors(np.array([(it.location.lat, it.location.lon) for it in located if it.location]))
