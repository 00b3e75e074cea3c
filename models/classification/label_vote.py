"""Labels by a vote among the best search results, and how that vote is joined with the classifier's answer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from models.arrays import Floats
from models.classification.familiarity import usual_cosine
from models.classification.logistic import Logistic
from models.classification.predictability import Examples, label_measures, predictability

VOTERS = 20
# A label begins to name one thing if the first share of its pictures match as the best does, and does from the second.
ONE_THING_SHARES = 0.3, 0.55


def vote(labels: Sequence[str], scores: Floats) -> dict[str, float]:
    """Each label's share of the vote, from the results' labels and (N,) scores. A result votes with its odds."""
    clipped = scores.astype(float).clip(1e-9, 1 - 1e-9)
    odds, shares = clipped / (1 - clipped), defaultdict[str, float](float)
    for label, share in zip(labels, (odds / odds.sum()).tolist(), strict=True):
        shares[label] += share
    return shares


def names_one_thing(scores: Floats) -> float:
    """From 0 to 1, given a query's (n,) scores with a label's pictures: do they all show what the query shows?"""
    best = scores.max(initial=0)
    return float(best * np.interp(scores.mean() / best, ONE_THING_SHARES, (0, 1))) if best else 0


def combine(a: Mapping[str, float], b: Mapping[str, float]) -> dict[str, float]:
    """Two sources' probabilities by label, joined by Dempster's rule. What each leaves of 1 is "I don't know"."""
    unsure_a, unsure_b = (max(1 - sum(it.values()), 1e-6) for it in (a, b))
    none = unsure_a * unsure_b
    masses = {it: (a.get(it, 0) + unsure_a) * (b.get(it, 0) + unsure_b) - none for it in {**a, **b}}
    total = sum(masses.values()) + none
    return {label: mass / total for label, mass in masses.items()}


def predictability_by_vote(examples: Examples, class_test: Logistic) -> Floats:
    """(K,) `predictability` with nothing trained, which is quick enough for a query's few candidate labels."""
    return predictability(label_measures(examples, usual_cosine(examples.embeddings)), class_test)
