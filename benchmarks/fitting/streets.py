"""The weights with which geocoding ranks geotagged pictures, fitted on london's streets."""

from dataclasses import astuple
from functools import cache

import numpy as np

from app.evaluate.asking import query_files
from benchmarks.fitting.pairs import RIGHT, WRONG, measure
from benchmarks.fitting.regression import fit_order
from benchmarks.fitting.search import BY_PATCHES
from benchmarks.sets import engine_for, with_text
from models.presets.preset import PRESETS
from models.sphere import kilometres, to_vectors

FOLDS = ["london-west", "london-east"]
RIGHT_WITHIN_KM = 0.025
# Geocoding's thresholds are in totals, so they are scaled until the median query's best picture has this one.
# It is by whether the preset has patches.
USUAL_BEST_TOTAL = {True: 3.2, False: 1.0}


def fit(arguments, without):
    has_patches = bool(PRESETS[arguments.features].backbone)
    evidence = ["embedding", *BY_PATCHES * has_patches, "words", "inliers"]
    halves = _measured(arguments.data, arguments.collections, arguments.features)
    queries = [it for fold in FOLDS if fold != without for it in halves[fold]]
    weights = fit_order([(1, queries)], evidence)
    weights *= USUAL_BEST_TOTAL[has_patches] / np.median(
        [(it.columns(evidence) @ weights).max() for it in queries]
    )
    # No street is a page, so the discount for pages is that of a search.
    discount = PRESETS[arguments.features].tuning["search"]["auto"]["without_text"]["page_discount"]
    return {"without_text": {"weights": dict(zip(evidence, weights, strict=True)), "page_discount": discount}}


def halves_of(data):
    """London's queries by fold, split at their median longitude."""
    sources = query_files(data / "london" / "query")
    middle = np.median([it.location.lon for it in sources])
    return {
        fold: [it for it in sources if (it.location.lon > middle) == east] for east, fold in enumerate(FOLDS)
    }


@cache
def _measured(data, collections, features):
    engine = engine_for(with_text(data, collections, features), "london")
    return {fold: measure(engine, sources, _grade)[0] for fold, sources in halves_of(data).items()}


def _grade(source, record):
    apart = kilometres(*(to_vectors(np.array(astuple(it.location))) for it in (source, record)))
    return RIGHT if apart <= RIGHT_WITHIN_KM else WRONG
