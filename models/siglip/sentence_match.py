"""How well a picture fits a sentence, alone or with a picture that the sentence steers.

Each score rises with one dot product, so an index of SigLIP vectors finds the best matches.
"""

import scipy  # which loads a subpackage only once it is used

from models.arrays import Floats, unit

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


def distinctive(sentence: Floats, everyday: Floats) -> Floats:
    """The (768,) vector to search with, given the (E, 768) vectors of many everyday sentences."""
    vector: Floats = sentence - DISCOUNT * everyday.mean(axis=0)
    return vector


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
