"""The four logistic regressions of a search by description. They are the same for every preset.

`sentence`: a picture fits a sentence. `steering`: a phrase is true of it. `kind`: it shows the same kind of thing
as an example. `exclusion`: it shows what a sentence excludes.
"""

import numpy as np

from benchmarks.fitting.logistic import fit_logistic
from benchmarks.fitting.sentence_trials import DISTINCT_CLASSES, FAMILIES, SETS, Trials
from models.siglip.sentence_match import (
    cosines,
    exclusion_measures,
    kind_measures,
    sentence_measures,
    steering_measures,
)

FOLDS = ["caltech", "flickr"]
STEERED_SETS = ["caltech", "flickr"]
# The pairs that are drawn from each set's trials, so that every set counts alike.
PAIRS = 4000

_trials = {}


def fit(arguments, without):
    if arguments.data not in _trials:
        _trials[arguments.data] = Trials(arguments)
    trials = _trials[arguments.data]
    chance = np.random.default_rng(0)

    def kept(names):
        return [it for it in names if it != without]

    def fitted(sets_of_rows, true_share=None):
        rows = [each[it] for each in sets_of_rows for it in chance.integers(len(each), size=PAIRS)]
        return fit_logistic(rows, true_share or np.mean([truth for _, truth in rows]))

    steered = [list(trials.steered(it)) for it in kept(STEERED_SETS)]
    steered += [list(trials.steered_by_absent_name(it)) for it in kept(DISTINCT_CLASSES)]
    excluding = [trials.excluding(it) for it in kept([*FAMILIES, "flickr"])]
    excluding += [trials.excluding_colours(it) for it in kept(["caltech"])]
    return {
        "sentence": fitted(it for name in kept(SETS) for it in _sentence_rows(trials, name, kept(SETS))),
        "steering": fitted(_rows(it, _steering_pairs) for it in steered),
        "kind": fitted(_rows(it, _kind_pairs) for it in steered),
        "exclusion": fitted((_rows(it, _exclusion_pairs) for it in excluding), 0.5),
    }


def _sentence_rows(trials, name, sets):
    """Two lists: each sentence with its own pictures, and with the best that a collection without them offers.

    Where a set's classes overlap, its other pictures may fit too, so that collection is made of the other sets.
    """
    names, windows = trials.stored(name)
    elsewhere = np.concatenate([trials.stored(it)[1] for it in sets if it != name])
    right, wrong = [], []
    for sentence, own in trials.sentences(name):
        vector = trials.encode(sentence)
        others = windows[names != own] if name in DISTINCT_CLASSES else elsewhere
        right += _each(sentence_measures(windows[names == own], vector), True)
        wrong += _each(sentence_measures(others[[cosines(others, vector).argmax()]], vector), False)
    return right, wrong


def _steering_pairs(trial):
    return _each(steering_measures(trial.pictures, trial.query.wanted, trial.query.liked[0]), trial.fits)


def _kind_pairs(trial):
    return _each(kind_measures(trial.pictures, trial.query.liked[0][0]), trial.is_kind)


def _exclusion_pairs(trial):
    """Among the pictures of the wanted kind, as the others never reach the top."""
    measures = exclusion_measures(trial.pictures[trial.is_kind], trial.query.wanted, *trial.query.unwanted[0])
    return _each(measures, ~trial.fits[trial.is_kind])


def _rows(trials, pairs_of):
    return [pair for trial in trials for pair in pairs_of(trial)]


def _each(measures, truths):
    """Arrays of measures as the rows that `fit_logistic` takes."""
    rows = [dict(zip(measures, values, strict=True)) for values in zip(*measures.values(), strict=True)]
    return list(zip(rows, np.broadcast_to(truths, len(rows)).tolist(), strict=True))
