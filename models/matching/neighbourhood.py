"""Diffusion among a query's results: one that resembles better results is likelier to be right too."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.arrays import Floats, largest, unit
from models.matching.centring import PRIOR_PICTURES

# The best results, which are the neighbours of all others. Time grows in step.
NEIGHBOURS = 60
# Two results are linked by this power of their cosine, so that near neighbours count most.
LINK_POWER = 3
# A result's link to itself, which holds it in place where it has no near neighbour.
OWN_LINK = 0.02
# From this cosine two results are one picture, which is no evidence for itself.
COPY_COSINE = 0.98
# A neighbour's log-odds count up to this. Past it a match is certain, and its look-alikes no likelier.
SURE = 3.0
# A lift travels this many links.
STEPS = 3


@dataclass(frozen=True)
class Neighbourhood:
    """The best results' (K, D) `vectors` and (K,) `log_odds`, and the share of a gap that a result is lifted.

    Vectors are compared about the (D,) `centre` of all the candidates, since what those have in common, such as
    being buildings, links none of them. A result only rises, and never as far as the best. So the first result's
    score is its own pair's.
    """

    vectors: Floats
    log_odds: Floats
    centre: Floats
    lift: float

    @classmethod
    def of(cls, vectors: Floats, log_odds: Floats, lift: float) -> Self:
        """From a query's (N, D) and (N,) candidates."""
        best = largest(log_odds, NEIGHBOURS if lift else 0)
        centre = vectors.sum(axis=0) / (len(vectors) + PRIOR_PICTURES)
        own = np.minimum(log_odds[best], SURE)
        found = cls(unit(vectors[best] - centre), own, centre, lift)
        links = found._links(vectors[best])
        for _ in range(STEPS - 1):
            found = replace(found, log_odds=found._raised(links, own))
        return found

    def lifted(self, vectors: Floats, log_odds: Floats) -> Floats:
        """The (N,) log-odds of results with these (N, D) vectors, raised towards their better neighbours'."""
        return self._raised(self._links(vectors), log_odds)

    def _links(self, vectors: Floats) -> Floats:
        cosines = unit(vectors - self.centre) @ self.vectors.T
        links: Floats = cosines.clip(0) ** LINK_POWER * (cosines < COPY_COSINE)
        return links

    def _raised(self, links: Floats, log_odds: Floats) -> Floats:
        gaps = (self.log_odds - log_odds[:, None]).clip(0)
        raised: Floats = log_odds + self.lift * (links * gaps).sum(axis=1) / (links.sum(axis=1) + OWN_LINK)
        return raised
