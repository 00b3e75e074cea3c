"""What is measured of pictures to tell how well they fit a sentence. A preset's tuning weighs the measures.

A picture is given by the (10, 768) vectors of its stored windows, of which the first is the whole.
"""

import numpy as np

from models.arrays import Floats, unit
from models.matching.centring import siglip_mean


def cosines(pictures: Floats, sentence: Floats) -> Floats:
    """For (…, 10, 768) pictures: halfway between the whole's cosine with a sentence and the best window's.

    The window finds small things, and the whole favours the pictures that a sentence describes in full.
    """
    each = pictures @ sentence
    halfway: Floats = (each[..., 0] + each.max(axis=-1)) / 2
    return halfway


def sentence_measures(pictures: Floats, sentence: Floats) -> dict[str, Floats]:
    """Does each of N pictures fit the sentence?"""
    return {"cosine": cosines(pictures, sentence)}


def steering_measures(pictures: Floats, phrase: Floats, examples: Floats) -> dict[str, Floats]:
    """Is a phrase true of each picture? It may tell only a part of it, as "in red" does, so its cosines are low.

    They are judged beside its cosine with the average photo, and with the examples, whose subject it may name.
    """
    measures = {
        "cosine": cosines(pictures, phrase),
        "with_examples": cosines(examples, phrase).mean(),
        "with_average": phrase @ siglip_mean(),
    }
    return {name: np.broadcast_to(values, len(pictures)) for name, values in measures.items()}


def exclusion_measures(
    pictures: Floats, wanted: Floats, unwanted: Floats, joined: Floats
) -> dict[str, Floats]:
    """Does each picture show what is unwanted? If so, it fits both texts `joined` better than the wanted alone."""
    return {
        "cosine": cosines(pictures, unwanted),
        "gain": cosines(pictures, joined) - cosines(pictures, wanted),
    }


def kind_measures(pictures: Floats, example: Floats) -> dict[str, Floats]:
    """Does each picture show the same kind of thing as the example, perhaps in another colour or setting?"""
    return {"cosine": unit(pictures.mean(axis=1)) @ unit(example.mean(axis=0))}
