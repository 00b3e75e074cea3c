"""Combining the log-odds that results have with several examples."""

import numpy as np

from models.arrays import Floats

# In log-odds. Near 0 the best example alone decides; the higher it is, the more all must agree.
SOFTNESS = 3.0


def combined(log_odds: Floats) -> Floats:
    """The (N,) soft maximum of (E, N) log-odds over E examples: it lies between their mean and their best."""
    joint: Floats = SOFTNESS * (np.logaddexp.reduce(log_odds / SOFTNESS) - np.log(len(log_odds)))
    return joint


def against(log_odds: Floats, rival: Floats) -> Floats:
    """The odds, times the chance that a result is of the wanted kind rather than of the `rival` one."""
    lowered: Floats = log_odds - np.logaddexp(0, rival - log_odds)
    return lowered


def both(first: Floats, second: Floats) -> Floats:
    """The log-odds that two independent things are both true."""
    joint: Floats = -np.logaddexp(np.logaddexp(-first, -second), -first - second)
    return joint
