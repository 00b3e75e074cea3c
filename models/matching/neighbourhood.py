"""What a query's candidates say of each other: one that keeps company with the best results is likely right too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, largest, unit

# A result with this much less evidence than the best has 1/e of its say in the expanded query.
# More drifts towards look-alikes.
EXPANSION_SOFTNESS = 0.13
# The best candidates, among which merit diffuses. Time grows with their square.
GRAPH_SIZE = 100
# A candidate so many places behind the best starts with 1/e of its merit.
MERIT_RANKS = 8
# Two candidates are linked by this power of their cosine, so that only near neighbours count.
LINK_POWER = 8
# A candidate's link to itself, which keeps its own merit where it has no near neighbour.
OWN_LINK = 0.05
# Merit travels so many links, and at each this share of it comes from the neighbours.
STEPS, PASSED_ON = 4, 0.7
# A partner nearer than this is a copy or a burst's next shot, and counts as no nearer.
NEAREST_PARTNER = 0.9


@dataclass(frozen=True)
class Neighbourhood:
    """Each is (N,), and at most 1."""

    expansion: Floats
    """Query expansion: the cosine with the mean of the best results."""
    diffusion: Floats
    """How well a candidate's neighbours rank, and theirs in turn. It follows a chain of views far from the query."""
    rivalry: Floats
    """The cosine with the nearest other candidate. One with a close partner more likely belongs with that."""

    @classmethod
    def of(cls, embeddings: Floats, totals: Floats) -> Self:
        """From the candidates' (N, D) embeddings and (N,) summed evidence."""
        best = largest(totals, GRAPH_SIZE)
        members = embeddings[best]
        say = np.exp((totals[best] - totals.max()) / EXPANSION_SOFTNESS).astype(np.float32)
        cosines = members @ members.T
        np.fill_diagonal(cosines, 0)
        diffusion, rivalry = np.zeros(len(totals)), np.full(len(totals), NEAREST_PARTNER)
        diffusion[best] = _diffused(cosines)
        rivalry[best] = cosines.max(axis=1).clip(max=NEAREST_PARTNER)
        return cls(embeddings @ unit(say @ members), diffusion, rivalry)


def _diffused(cosines: Floats) -> Floats:
    """From the (N, N) cosines of candidates in their order."""
    links = cosines.clip(0.01) ** LINK_POWER
    np.fill_diagonal(links, OWN_LINK)
    links /= links.sum(axis=1, keepdims=True)
    merit = own = np.exp(-np.arange(len(links), dtype=np.float32) / MERIT_RANKS)
    for _ in range(STEPS):
        merit = (1 - PASSED_ON) * own + PASSED_ON * (links @ merit)
    diffused: Floats = links @ merit
    return diffused
