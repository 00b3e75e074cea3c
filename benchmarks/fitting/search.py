"""The weights of each mode of search, with and without text."""

from dataclasses import asdict, replace
from functools import cache
from statistics import fmean

import numpy as np

from app.evaluate.asking import query_files
from app.evaluate.metrics import DEPTH, average_precision
from benchmarks.fitting.generated import GENERATED, SECOND_SHOT, generated_set
from benchmarks.fitting.pairs import RIGHT, SECOND_BEST, WRONG, measure
from benchmarks.fitting.regression import fit_order, fit_scores
from benchmarks.sets import engine_of, kept_in, spread, with_text
from models.arrays import largest, unit
from models.matching.evidence import Weights
from models.matching.neighbourhood import Neighbourhood
from models.presets.preset import PRESETS

FOLDS = ["grocery", "logos", "oxford", "caltech", "holidays", "covers", "ukbench"]
# A generated set counts as this share of a real one.
GENERATED_SHARE = 0.5
# Only the variants show that colour can decide, so they count for more wherever colour is weighed.
VARIANTS_SHARE = 3
MOST_QUERIES = 250
# Every real set is also asked about so many photos from `world`, of which it has nothing.
STRANGERS = 24
# In log-odds, by which an original is to lead.
SAFE_LEAD = 1
LIFTS = 0, 0.4, 0.6, 0.8, 0.9

BY_TEXT = ["siglip", "siglip_window"]
BY_PATCHES = ["resemblance", "order", "colour_gap"]
BY_KEYPOINTS = ["words", "inliers", "verified", "exactness"]
# Sets whose right results are of the query's kind. `instance` is not fitted on them.
OF_KINDS = {"grocery", "logos", "caltech", "variants"}
# Sets of what only keypoints can tell apart. `similar` is not fitted on them.
FOR_KEYPOINTS = {"copies", "pages", "overlays"}


def fit(arguments, without):
    """Each mode's weights, by whether a pair has SigLIP's vectors."""
    looks = ["embedding", *BY_PATCHES] if PRESETS[arguments.features].backbone else ["embedding"]
    names = {name for name in [*FOLDS, *GENERATED] if name != without}
    return {
        "auto": fit_recipe(arguments, names, looks + BY_KEYPOINTS),
        "similar": fit_recipe(arguments, names - FOR_KEYPOINTS, looks),
        "instance": {"without_text": fit_weights(arguments, names - OF_KINDS, BY_KEYPOINTS)},
    }


def fit_recipe(arguments, set_names, evidence):
    return {
        "without_text": fit_weights(arguments, set_names, evidence),
        "with_text": fit_weights(arguments, set_names, BY_TEXT + evidence),
    }


def fit_weights(arguments, set_names, evidence):
    measured = {name: measured_set(arguments, name) for name in sorted(set_names)}
    sets = {name: (GENERATED_SHARE if name in GENERATED else 1, it) for name, (it, _) in measured.items()}
    by_colour = {"variants": (VARIANTS_SHARE, measured["variants"][0])} if "colour_gap" in evidence else {}
    order = fit_order(list((sets | by_colour).values()), evidence)
    slope, bias, page_discount = fit_scores(sets.values(), evidence, order)
    weights = Weights(
        dict(zip(evidence, slope * order, strict=True)), bias, page_discount * ("words" in evidence)
    )
    if "exactness" in evidence:
        weights.weights["exactness"] += _missing_exactness(measured["copies"][0], weights)
    width = None if "siglip" in evidence else PRESETS[arguments.features].embedding_size
    real = [it for name, it in measured.items() if name in FOLDS]
    lift = _best_lift(real, weights, width) if "embedding" in evidence else 0
    return asdict(replace(weights, lift=lift))


def measured_set(arguments, name):
    return _measured(arguments.data, arguments.collections, arguments.features, name)


@cache
def _measured(data, collections, features, name):
    arguments = with_text(data, collections, features)
    folder = generated_set(arguments, name) if name in GENERATED else data / name
    engine = engine_of(kept_in(arguments) / name, folder / "database", features, text=True)
    sources = spread(query_files(folder / "query"), MOST_QUERIES)
    if name in FOLDS:
        sources += spread(query_files(data / "world" / "query"), STRANGERS)
    return measure(engine, sources, _grade)


def _grade(source, record):
    if not source.label:
        return WRONG
    return {source.label: RIGHT, source.label + SECOND_SHOT: SECOND_BEST}.get(record.label, WRONG)


def _missing_exactness(queries, weights):
    """The weight that `exactness` still needs for every exact crop's original to lead a second shot of its scene.

    Both are right, and such pairs are too few to move the regression.
    """
    needed = [0]
    for query in (it for it in queries if {RIGHT, SECOND_BEST} <= set(it.grades)):
        rows = [np.argmax(query.grades == grade) for grade in (RIGHT, SECOND_BEST)]
        [original, second], [exact, other] = (
            query.totals(weights)[rows],
            query.columns(["exactness"])[rows, 0],
        )
        if exact - other > 0.5:
            needed.append((second - original + SAFE_LEAD) / (exact - other))
    return max(needed)


def _best_lift(sets, weights, width):
    """Of LIFTS, that with the least product of the sets' errors in mAP. The backbone's vectors are `width` long."""
    errors = np.zeros(len(LIFTS))
    for queries, vectors_of in sets:
        precisions = []
        for query in spread([it for it in queries if (it.grades == RIGHT).any()], 25):
            vectors, right = (
                unit(np.array([vectors_of[it][:width] for it in query.frame_ids])),
                query.grades == RIGHT,
            )
            log_odds = query.totals(weights)
            lifted = (Neighbourhood.of(vectors, log_odds, lift).lifted(vectors, log_odds) for lift in LIFTS)
            precisions.append([average_precision(right[largest(it, DEPTH)], right.sum()) for it in lifted])
        errors += [np.log(1.01 - fmean(it)) for it in zip(*precisions, strict=True)]
    return LIFTS[errors.argmin()]
