"""Classes without training: a picture's SigLIP vector, set against sentences that name each class."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import scipy  # which loads a subpackage only once it is used

from models.arrays import Floats, Mask
from models.classification.classifier import softmax

EVERYDAY = Path(__file__).with_name("everyday.toml")
# The kinds in that list which look the same all over the world.
PLACELESS_KINDS = ("pages", "food", "objects")
# The model's own factor from a cosine to log odds.
LOGIT_SCALE = 112.7
# The log odds that the best candidate is right grow with its cosine. They fall with the log of its rank among the
# everyday names and with its gap to the best of them: more refuses more near misses, and broad names like "animal".
COSINE_WEIGHT, RANK_WEIGHT, GAP_WEIGHT, BASE_ODDS = 17, 0.9, 46, 3.8
# They also fall with the log of the candidates' count, within these bounds: the best of many is good by chance.
COUNT_WEIGHT, COUNTS = 1.2, (3, 32)

# From N sentences to their (N, 768) unit vectors.
SentenceEncoder = Callable[[Sequence[str]], Floats]


def class_sentences(names: Sequence[str]) -> list[str]:
    """What the model is asked for each name, which may be written as a folder's is."""
    return [f"a photo of a {name.replace('_', ' ').strip()}." for name in names]


@dataclass(frozen=True)
class Everyday:
    """The built-in list of E things and scenes, with their (E, 768) `vectors`."""

    names: list[str]
    vectors: Floats
    placeless: Mask

    @classmethod
    def of(cls, encode: SentenceEncoder) -> Self:
        listed = tomllib.loads(EVERYDAY.read_text(encoding="utf-8"))
        kinds = {name.strip(): kind for kind, names in listed.items() for name in names.split(",")}
        names = list(kinds)
        return cls(names, encode(class_sentences(names)), np.isin(list(kinds.values()), PLACELESS_KINDS))

    def probabilities(self, picture: Floats, candidates: Floats | None = None) -> Floats:
        """The (K,) chances of a (768,) picture's candidates, or of `names`. What they lack of one is "none of these".

        `candidates` are the (K, 768) vectors of `class_sentences`. A softmax alone would be sure of a lone one,
        so the best must also hold its own against the everyday names.
        """
        everyday = self.vectors @ picture
        cosines = everyday if candidates is None else candidates @ picture
        best = cosines.max()
        # The margin keeps a listed name from losing to itself by rounding.
        rank = 1 + np.count_nonzero(everyday > best + 1e-5)
        doubt = RANK_WEIGHT * np.log(rank) + GAP_WEIGHT * max(everyday.max() - best, 0)
        doubt += COUNT_WEIGHT * np.log(np.clip(len(cosines), *COUNTS))
        any_fits = float(scipy.special.expit(BASE_ODDS + COSINE_WEIGHT * best - doubt))
        return any_fits * softmax(LOGIT_SCALE * cosines)

    def placelessness(self, picture: Floats) -> float:
        """The chance that it shows a page, a dish or an object, and so says nothing of where it was taken."""
        return float(softmax(LOGIT_SCALE * self.vectors @ picture)[self.placeless].sum())
