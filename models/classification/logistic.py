"""A fitted logistic regression, as a preset's data file holds it."""

from collections.abc import Mapping

import numpy as np

from models.arrays import Floats

# A weight for each measure by name, and the `bias`.
Logistic = Mapping[str, float]
# Values by the measure's name. They broadcast.
Measures = Mapping[str, Floats | float]


def log_odds(weights: Logistic, measures: Measures) -> Floats:
    """Measures that have no weight are ignored."""
    terms = (weight * measures[name] for name, weight in weights.items() if name != "bias")
    return np.asarray(sum(terms, weights["bias"]))


def probability(weights: Logistic, measures: Measures) -> Floats:
    found: Floats = (1 + np.tanh(log_odds(weights, measures) / 2)) / 2
    return found
