"""Classes without training: the caller's candidates, or the built-in list of everyday things."""

from collections.abc import Sequence

import numpy as np

from app.parsing import BadOption
from app.retrieval.query import Query
from app.schemas import Classification, Prediction
from app.siglip.knowledge import TextSwitch
from models.arrays import largest

# Each new one takes as long as a search by description.
MOST_CANDIDATES = 1000


def name(query: Query, k: int, candidates: Sequence[str], text: TextSwitch) -> Classification:
    """The likeliest of the `candidates` or, with none, of the built-in list."""
    names = _distinct(candidates)
    knowledge = text.knowledge()
    vectors = knowledge.class_vectors(names) if names else None
    each = [knowledge.everyday.probabilities(picture, vectors) for picture in text.pictures(query)]
    chances, labels = np.mean(each, axis=0), names or knowledge.everyday.names
    return Classification(
        predictions=[
            Prediction(label=labels[at], probability=round(float(chances[at]), 6))
            for at in largest(chances, k)
        ],
        source="candidates" if names else "everyday",
    )


def _distinct(candidates: Sequence[str]) -> list[str]:
    """The candidates without repeats. The model ignores case, so two spellings would halve a name's probability."""
    if len(candidates) > MOST_CANDIDATES:
        raise BadOption(f"There are {len(candidates):,} candidates, and the limit is {MOST_CANDIDATES:,}.")
    first: dict[str, str] = {}
    for candidate in candidates:
        if not (key := " ".join(candidate.replace("_", " ").lower().split())):
            raise BadOption("A `candidate` is empty.")
        first.setdefault(key, candidate.strip())
    return list(first.values())
