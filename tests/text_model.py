"""The real text model, from the user's cache, and what the tests ask of it more than once."""

from functools import cache

import numpy as np

from indexer.passes.siglip.model import TextModel
from models.classification.zero_shot import Everyday
from tests.photos import photo


@cache
def text_model():
    return TextModel()


@cache
def vector_of(name):
    return text_model().picture(np.asarray(photo(name)))


@cache
def everyday():
    return Everyday.of(text_model().remembered)
