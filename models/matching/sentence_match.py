"""How well a picture fits a sentence, alone or with a picture that the sentence steers.

Each score rises with one cosine, so an index of SigLIP vectors finds the best matches.
"""

from scipy.special import expit

from models.arrays import Floats, unit

# The cosine that scores 0.5. Lower lets near misses through; higher loses what is small in its picture.
HALFWAY = 0.105
STEEPNESS = 100
# The sentence's weight beside the picture's. More obeys the sentence sooner, and forgets which thing was meant.
STEERING = 2
# The same two for a steered query. Pictures are far nearer each other than any sentence, so its cosines are higher.
STEERED_HALFWAY = 0.41
STEERED_STEEPNESS = 30


def sentence_scores(cosines: Floats) -> Floats:
    """From 0 to 1, for the cosines of pictures with a sentence."""
    scores: Floats = expit(STEEPNESS * (cosines - HALFWAY))
    return scores


def steer(picture: Floats, sentence: Floats) -> Floats:
    """The (768,) unit vector for "this picture, but as the sentence says"."""
    return unit(picture + STEERING * sentence)


def steered_scores(cosines: Floats) -> Floats:
    """From 0 to 1, for the cosines of pictures with a vector from `steer`."""
    scores: Floats = expit(STEERED_STEEPNESS * (cosines - STEERED_HALFWAY))
    return scores
