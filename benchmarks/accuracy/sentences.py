"""What the scores of a search by description mean: for names, steered pictures and exclusions.

Each set is scored whole, from its stored vectors, with the weights that were fitted without it.
"""

import numpy as np

from benchmarks.fitting.held_out import held_out
from benchmarks.fitting.logistic import print_reliability
from benchmarks.fitting.sentence_trials import Trials
from benchmarks.sets import parser, print_table
from models.arrays import largest
from models.matching.evidence import probability
from models.presets.preset import PRESETS

# The results of each search that count towards the reliability curve.
SHOWN = 10


def cases(trials):
    """Each one's set, title and trials."""
    yield "caltech", "a name that it has", trials.by_name("caltech", present=True)
    yield "caltech", "a name that it lacks", trials.by_name("caltech", present=False)
    yield "caltech", "that name, steering a picture", trials.steered_by_absent_name("caltech")
    yield "caltech", "steering to a colour", trials.steered("caltech")
    yield "flickr", "steering to a setting", trials.steered("flickr")
    yield "caltech", "excluding a class", trials.excluding("caltech")
    yield "caltech", "excluding a colour", trials.excluding_colours("caltech")
    yield "flickr", "excluding a subject or setting", trials.excluding("flickr")


def best_results(trial, weights):
    """The (SHOWN, 2) scores of the best results, and whether each is right."""
    totals = trial.query.log_odds(weights, trial.pictures)
    best = largest(totals, SHOWN)
    return np.column_stack([probability(totals[best]), trial.is_right[best]])


def report(arguments):
    rows, curves = [], {}
    for name, title, trials in cases(Trials(arguments)):
        with held_out(arguments, name):
            results = np.array(
                [best_results(it, PRESETS[arguments.features].tuning["sentences"]) for it in trials]
            )
        scores, is_right = results[:, 0].T
        shares = 100 * np.mean([is_right, scores >= 0.5, scores >= 0.2], axis=1)
        rows.append((f"{name}, {title}", len(results), *shares.tolist()))
        curves[f"{name}, {title}"] = results.reshape(-1, 2)
    print_table(["The first result, %", "Searches", "Right", "0.5 or more", "0.2 or more"], rows)
    print()
    print_reliability(curves)


if __name__ == "__main__":
    report(parser(__doc__).parse_args())
