"""How well a picture fits a sentence, alone or with a picture that the sentence steers.

Each score rises with one dot product, so an index of SigLIP vectors finds the best matches.
"""

from functools import cache
from pathlib import Path

import numpy as np
import scipy  # which loads a subpackage only once it is used

from models.arrays import Floats, unit

EVERYDAY_MEAN_FILE = Path(__file__).with_name("everyday_mean.txt")
# Some pictures lie near every sentence. So much of the commonplace is taken from one; more hides common things.
DISCOUNT = 0.3
# The product that scores 0.5. Lower lets near misses through; higher loses what is small in its picture.
HALFWAY = 0.096
STEEPNESS = 100
# The sentence's weight beside the picture's. More obeys the sentence sooner, and forgets which thing was meant.
STEERING = 2
# The same two for a steered query. Pictures are far nearer each other than any sentence, so its cosines are higher.
STEERED_HALFWAY = 0.41
STEERED_STEEPNESS = 30


def distinctive(sentence: Floats) -> Floats:
    """The (768,) vector to search with: the sentence's, less a part of what all everyday sentences share."""
    vector: Floats = sentence - DISCOUNT * everyday_mean()
    return vector


@cache
def everyday_mean() -> Floats:
    """The (768,) mean of the everyday list's vectors. It is shipped, so that no search waits for that list."""
    return np.loadtxt(EVERYDAY_MEAN_FILE, np.float32).ravel()


def sentence_scores(products: Floats) -> Floats:
    """From 0 to 1, for the products of pictures with a vector from `distinctive`."""
    scores: Floats = scipy.special.expit(STEEPNESS * (products - HALFWAY))
    return scores


def steer(picture: Floats, sentence: Floats) -> Floats:
    """The (768,) unit vector for "this picture, but as the sentence says"."""
    return unit(picture + STEERING * sentence)


def steered_scores(products: Floats) -> Floats:
    """From 0 to 1, for the products of pictures with a vector from `steer`."""
    scores: Floats = scipy.special.expit(STEERED_STEEPNESS * (products - STEERED_HALFWAY))
    return scores
