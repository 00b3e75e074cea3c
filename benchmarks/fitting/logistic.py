"""Fitting the logistic regressions of `models.classification.logistic`, and showing how well they are calibrated."""

from itertools import pairwise

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.sets import print_table

BIN_EDGES = 0.1, 0.3, 0.5, 0.7, 0.9


def fit_logistic(rows, true_share, ignored=()):
    """From pairs of measures and their truth, weighted as if that share of all cases were true."""
    names = [name for name in rows[0][0] if name not in ignored]
    values = np.array([[measures[name] for name in names] for measures, _ in rows])
    truths, spreads = np.array([truth for _, truth in rows]), values.std(axis=0) + 1e-9
    weights = np.where(truths, true_share / truths.mean(), (1 - true_share) / (1 - truths.mean()))
    model = LogisticRegression(C=10, tol=1e-6, max_iter=1000).fit(values / spreads, truths, weights)
    return dict(zip(names, (model.coef_[0] / spreads).tolist(), strict=True)) | {
        "bias": float(model.intercept_[0])
    }


def print_reliability(curves):
    """For each name's pairs of a probability and whether it came true: what was claimed and found, bin by bin."""
    edges = [0, *BIN_EDGES, 1]
    headings = [f"{low:g}–{high:g}" for low, high in pairwise(edges)]

    def cells(pairs):
        claims, truths = np.array(pairs, float).reshape(-1, 2).T
        for chosen in np.digitize(claims, BIN_EDGES) == np.arange(len(headings))[:, None]:
            means = (f"{100 * it[chosen].mean():.0f}" for it in (claims, truths))
            yield f"{' → '.join(means)} ({chosen.sum():,})" if chosen.any() else ""

    print_table(["Claimed → true, % (cases)", *headings], ((name, *cells(it)) for name, it in curves.items()))
