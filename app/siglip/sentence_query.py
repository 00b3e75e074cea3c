"""A search by description as vectors: what to look up in the indexes, and the odds that a picture fits it all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from models.arrays import Floats, unit
from models.classification.logistic import Logistic, log_odds
from models.matching.examples import against, both, combined
from models.siglip.sentence_match import (
    exclusion_measures,
    kind_measures,
    sentence_measures,
    steering_measures,
)

# The wanted words of a sentence that only excludes.
ANYTHING = "a photo"
# A sentence's weight beside a picture's in a look-up, as its cosines vary less. It has no part in the scores.
SENTENCE_WEIGHT = 2


@dataclass(frozen=True)
class SentenceQuery:
    """Texts are (768,) vectors. Each example is the (F, 10, 768) windows of its frames."""

    wanted: Floats
    only_excludes: bool
    unwanted: Sequence[tuple[Floats, Floats]]
    """Each excluded phrase alone, and after the wanted words."""
    liked: Sequence[Floats]
    unliked: Sequence[Floats]

    @classmethod
    def of(
        cls,
        encode: Callable[[str], Floats],
        wanted: str,
        unwanted: Sequence[str] = (),
        liked: Sequence[Floats] = (),
        unliked: Sequence[Floats] = (),
    ) -> Self:
        words = wanted or ANYTHING
        excluded = [(encode(it), encode(f"{words} {it}")) for it in unwanted]
        return cls(encode(words), not wanted, excluded, liked, unliked)

    def lookups(self) -> list[Floats]:
        """(768,) vectors whose nearest pictures are the candidates."""
        # Each excluded phrase is subtracted in part, or what it names would fill the shortlist.
        words = (0 if self.only_excludes else self.wanted) - sum(it / 2 for it, _ in self.unwanted)
        frames = [unit(frame.mean(axis=0)) for example in self.liked for frame in example]
        return [unit(frame + SENTENCE_WEIGHT * words) for frame in frames] or [unit(np.asarray(words))]

    def log_odds(self, weights: Mapping[str, Logistic], pictures: Floats) -> Floats:
        """For (N, 10, 768) pictures. Each must fit the sentence and the examples, and show nothing excluded."""

        def likeness(examples: Sequence[Floats]) -> Floats:
            """(examples, N), each by its best frame."""
            kind = weights["kind"]
            return np.array(
                [
                    np.max([log_odds(kind, kind_measures(pictures, it)) for it in frames], 0)
                    for frames in examples
                ]
            )

        conditions = [
            -log_odds(weights["exclusion"], exclusion_measures(pictures, self.wanted, *it))
            for it in self.unwanted
        ]
        if self.liked:
            conditions.append(combined(likeness(self.liked)))
        if not self.only_excludes:
            conditions.append(
                log_odds(
                    weights["steering"], steering_measures(pictures, self.wanted, np.concatenate(self.liked))
                )
                if self.liked
                else log_odds(weights["sentence"], sentence_measures(pictures, self.wanted))
            )
        joint = reduce(both, conditions)
        return against(joint, likeness(self.unliked).max(axis=0)) if self.unliked else joint
