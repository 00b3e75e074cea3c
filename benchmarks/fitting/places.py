"""The geocoder's logistic regressions.

`area` and `street` are fitted on a quarter of london's queries, against strangers and against the same queries
with their own streets left out. `town` and `world` are fitted on the database of `world`, with SigLIP alone.
"""

import io

import numpy as np

from app.geo.locating import LOCATED, places_of, rank_scenes
from benchmarks.encoding_cache import with_cache
from benchmarks.fitting.logistic import fit_logistic
from benchmarks.sets import engine_for, with_text
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from models.geo.location_trust import SAME_TOWN_PRIOR
from models.geo.recognition import likeness
from models.geo.world_vote import vote_measures
from models.location import Location
from models.presets.preset import DEFAULT_PRESET, PRESETS
from models.sphere import kilometres
from tests.samples.place_sets import OWN_STREETS_KM, photos, strangers

# Only its streets, among the strangers, are hard to tell from London's.
FOLDS = ["scene15"]
FITTED_QUERIES = slice(None, None, 4)
# The share of queries supposed to come from a surveyed area. More places more of them, and more strangers.
FROM_THE_AREA = 0.35
# The share of those supposed to come from its surveyed streets. More draws more small circles.
FROM_ITS_STREETS = 0.9
# Two photos this far apart are surely of different towns.
ANOTHER_TOWN_KM = 200

_ROWS = {}


def _london_rows(arguments):
    """The `likeness` of london's queries, of the same without their streets, and of strangers with their sets."""
    engine = with_cache(engine_for(arguments, "london"), arguments.collections)
    snapshot, own = engine.reader.snapshot(), photos(arguments.data / "london" / "query")[FITTED_QUERIES]
    located = snapshot.mask(LOCATED)

    def measures(picture, allowed=located):
        [ranking] = rank_scenes(snapshot, engine.read(io.BytesIO(picture)).probes, allowed)
        return likeness(ranking.totals, ranking.cosines)

    def elsewhere(photo):
        return located & ~snapshot.mask(Filters(near=(Location(*photo.location), OWN_STREETS_KM)))

    return (
        [(measures(it.file.read_bytes()), True) for it in own],
        [(measures(it.file.read_bytes(), elsewhere(it)), False) for it in own],
        [(it.source, (measures(it.picture), False)) for it in strangers(arguments.data, share=0.25)],
    )


def _by_siglip(arguments):
    """The sections `town` and `world`, which are the same for every preset."""
    engine = engine_for(with_text(arguments.data, arguments.collections, DEFAULT_PRESET.name), "world")
    images, world = filtered.page(engine.collection.catalogue, LOCATED, -1), engine.text.knowledge().world
    places, towns, circles = places_of(images), [], []
    for image, truth, other in zip(images, places, np.random.default_rng(0).permutation(places), strict=True):
        [picture] = engine.text.pictures(engine.recall(image.id))
        guesses = world.locate(picture, count=1)
        circles += [
            (vote_measures(it.confidence), kilometres(it.place, truth) <= it.radius_km) for it in guesses
        ]
        if guesses and kilometres(truth, other) > ANOTHER_TOWN_KM:
            towns += [
                (world.town_measures(picture, truth), True),
                (world.town_measures(picture, other), False),
            ]
    within = np.mean([is_within for _, is_within in circles])
    return {"town": fit_logistic(towns, SAME_TOWN_PRIOR), "world": fit_logistic(circles, within)}


def fit(arguments, without):
    for key, work in ("siglip", _by_siglip), (arguments.features, _london_rows):
        if key not in _ROWS:
            _ROWS[key] = work(arguments)
    members, unsurveyed, foreign = _ROWS[arguments.features]
    others = [row for source, row in foreign if source != without]
    # Without a backbone the embedding's axes are the collection's own, and on those a stranger is as near as any.
    ignored = [] if PRESETS[arguments.features].backbone else ["nearness"]
    return _ROWS["siglip"] | {
        "area": fit_logistic(members + others, FROM_THE_AREA, ignored),
        "street": fit_logistic(members + unsurveyed, FROM_ITS_STREETS),
    }
