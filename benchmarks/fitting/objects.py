"""When a plain search looks at parts of its query, and when it takes one: the best of a grid of thresholds."""

from argparse import Namespace
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from app.objects.scene import Scene, Thresholds
from app.objects.search import MOST_WINDOWS, best_part, is_small
from app.retrieval.search import SearchOptions
from benchmarks.accuracy.objects import pasted, whole_photos
from benchmarks.fitting.held_out import held_out
from benchmarks.sets import engine_for

# Each set's folder of things to paste, and their share of a scene's width.
PASTED = {
    "caltech": ("caltech/query", 0.25),
    "covers": ("covers/database", 0.12),
    "grocery": ("grocery/database", 0.15),
    "logos": ("logos/query", 0.2),
    "oxford": ("oxford/query", 0.25),
}
FOLDS = list(PASTED)
WHOLE_PHOTOS, SCENES, STRANGERS, SEED = 24, 12, 6, 0
# Most queries are ordinary, so each counts as so many scenes.
ORDINARY_WEIGHT = 2
# A right first result is worth one. These are taken off for a wrong one that seems sure, and for each further search.
SURE_MISTAKE, SEARCH_COST = 0.5, 0.01
# In a list of things, a wrong one costs as much as so many that are missed.
WRONGLY_LISTED = 2

TRIED_UNDER = 0.15, 0.3, 0.5, 0.8
STRENGTHS, SCORES, ODDS_RATIOS = (0.25, 0.4, 0.55, 0.7, 0.85, 1), (0.2, 0.3, 0.4, 0.5, 0.6), (1, 2, 4, 8)
GRID = [
    Thresholds(*it, listed_from=0)
    for it in product(TRIED_UNDER, STRENGTHS, TRIED_UNDER, SCORES[:3], ODDS_RATIOS)
]


@dataclass(frozen=True)
class Outcome:
    score: float
    is_right: bool


class RecordedScene:
    """What a Scene answers, kept so that every set of thresholds can be tried. It counts the `searches`."""

    def __init__(self, engine, trial):
        scene = Scene(engine.reader.snapshot(), trial.read(engine), SearchOptions())

        def outcome(box):
            part = scene.part(box)
            return Outcome(part.score, bool(trial.labels[0]) and part.results[0].label == trial.labels[0])

        self.whole, self.searches = outcome(np.array([0.0, 0, 1, 1])), 0
        is_tried = self.whole.score < max(TRIED_UNDER)
        self._windows, self._printed = (
            (scene.windows(MOST_WINDOWS), scene.printed(1)) if is_tried else ([], [])
        )
        self._outcomes = {id(it.box): outcome(it.box) for it in self._windows + self._printed if is_small(it)}

    def windows(self, count):
        return self._windows

    def printed(self, count):
        self.searches += 1
        return self._printed

    def part(self, box):
        self.searches += 1
        return self._outcomes[id(box)]

    def worth(self, thresholds):
        self.searches = 0
        first = best_part(self, self.whole.score, thresholds) or self.whole
        return (1 if first.is_right else -SURE_MISTAKE * (first.score > 0.5)) - SEARCH_COST * self.searches

    def worth_of_list(self, listed_from):
        return sum(
            1 if it.is_right else -WRONGLY_LISTED for it in self._outcomes.values() if it.score >= listed_from
        )


def fit(arguments, without):
    section = {}
    for key, text in ("with_text", True), ("without_text", False):
        known = arguments.data, arguments.collections, arguments.features, text
        of_search, of_list = map(
            sum, zip(*(_worths(*known, it) for it in FOLDS if it != without), strict=True)
        )
        section[key] = asdict(replace(GRID[of_search.argmax()], listed_from=SCORES[of_list.argmax()]))
    return section


@cache
def _worths(data, collections, features, text, name):
    """For each of GRID and each of SCORES, on one set, which is ranked by weights that were fitted without it."""
    arguments = Namespace(data=data, collections=collections, features=features, text=text)
    strangers = [replace(it, labels=[None]) for it in whole_photos(data / "world" / "query", STRANGERS, name)]
    ordinary = whole_photos(data / name / "query", WHOLE_PHOTOS, SEED) + strangers
    with held_out(arguments, name):
        engine = engine_for(arguments, name)
        weighted = [(ORDINARY_WEIGHT, RecordedScene(engine, it)) for it in ordinary]
        weighted += [(1, RecordedScene(engine, it)) for it in pasted(data, *PASTED[name], SCENES, SEED)]
    return (
        np.array([sum(weight * scene.worth(it) for weight, scene in weighted) for it in GRID]),
        np.array([sum(scene.worth_of_list(it) for _, scene in weighted) for it in SCORES]),
    )
