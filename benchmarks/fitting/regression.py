"""The two logistic regressions behind a set of weights: one for the order of results, and one for their scores."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.fitting.pairs import RIGHT, WRONG
from models.arrays import largest

# A right result is compared with so many of the best others, and a page has so many results.
RIVALS = 20
# The pairs of results that are drawn from each set in a round.
DRAWN = 1500
# Strong: the sets disagree on what matters, and weights that follow some of them closely lose on the rest.
REGULARISATION = 1.0
# Each round adds the rivals that the one before ranked highest (hard negative mining).
ROUNDS = 3
# Added to a set's error rate before it is weighed by it, so that no set is taken for perfect.
LEAST_ERROR = 0.02
# The least scale of a kind of evidence, as a share of its spread. Wrong results are hardly ever verified.
LEAST_NOISE = 0.1


def fit_order(sets, names):
    """Weights for the named evidence that put right results above their rivals. `sets` is [(share, [Pairs])].

    Each kind of evidence is scaled by its spread among rivals. A set counts for more the fewer errors it has, so
    that halving them is worth about the same in any. Pairs that stay far out of order, as mislabelled ones do,
    count for less.
    """
    rows = np.concatenate([it.columns(names) for _, queries in sets for it in queries[:50]])
    weights = np.where(np.equal(names, "colour_gap"), 0, 1 / (rows.std(axis=0) + 1e-9))
    each = [np.zeros((0, len(names)))] * len(sets)
    for round_ in range(ROUNDS):
        new, variances = zip(*(_differences(queries, names, weights) for _, queries in sets), strict=True)
        each = [np.concatenate(it) for it in zip(each, new, strict=True)]
        shares = []
        for (share, _), gaps in zip(sets, each, strict=True):
            in_order = expit(gaps @ weights) if round_ else np.ones(len(gaps))
            shares.append(share * in_order / len(gaps) / np.sqrt(1 - in_order.mean() + LEAST_ERROR))
        gaps, shares = np.concatenate(each), np.concatenate(shares)
        noise = np.sqrt(np.mean(variances, axis=0))
        scale = np.maximum(noise, LEAST_NOISE * gaps.std(axis=0)) + 1e-9
        signs = np.resize([1, -1], len(gaps))
        model = LogisticRegression(C=REGULARISATION, fit_intercept=False, solver="newton-cholesky")
        model.fit(gaps / scale * signs[:, None], signs, shares * len(sets) / shares.sum())
        weights = model.coef_[0] / scale
    return weights


def fit_scores(sets, names, weights):
    """The slope, the bias and the discount for pages that turn totals into log-odds.

    They are fitted on each query's first page, where a result counts by the inverse of its rank.
    """
    rows, right, shares = [], [], []
    for share, queries in sets:
        for query in queries:
            totals = query.columns(names) @ weights
            page = largest(totals, RIVALS)
            rows.append(np.column_stack([totals, -totals * query.columns(["unverified_page"])[:, 0]])[page])
            right.append(query.grades[page] != WRONG)
            shares.append(share / len(queries) / np.arange(1, len(page) + 1))
    model = LogisticRegression(C=1000, solver="newton-cholesky")
    model.fit(*map(np.concatenate, (rows, right, shares)))
    slope, discounted = model.coef_[0]
    return slope, model.intercept_[0], min(max(discounted / slope, 0), 1)


def _differences(queries, names, weights):
    """The (M, kinds) evidence of right results less that of their rivals, and its (kinds,) variance among rivals."""
    random, gaps, variances = np.random.default_rng(0), [], []
    queries = [it for it in queries if (it.grades == RIGHT).any() and (it.grades != RIGHT).any()]
    for query in queries:
        evidence = query.columns(names)
        right, others = evidence[query.grades == RIGHT], evidence[query.grades != RIGHT]
        rivals = others[largest(others @ weights, RIVALS)]
        turns = np.arange(max(DRAWN // len(queries), RIVALS))
        gaps.append(right[random.integers(len(right), size=len(turns))] - rivals[turns % len(rivals)])
        variances.append(rivals.var(axis=0))
    return np.concatenate(gaps), np.mean(variances, axis=0)
