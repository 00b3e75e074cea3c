"""Labels by a vote among neighbours."""

from collections import defaultdict
from collections.abc import Sequence

from models.arrays import Floats
from models.classification.classifier import softmax
from models.classification.familiarity import usual_cosine
from models.classification.predictability import Examples, is_usable, predictability

VOTERS = 20
# A neighbour with this much less evidence than the best has 1/e of its voice.
SOFTNESS = 0.25


def vote(labels: Sequence[str], totals: Floats) -> dict[str, float]:
    """Each label's share, from the neighbours' labels and their (N,) summed evidence."""
    shares: dict[str, float] = defaultdict(float)
    for label, voice in zip(labels, softmax(totals / SOFTNESS).tolist(), strict=True):
        shares[label] += voice
    return shares


def predictability_by_vote(examples: Examples) -> Floats:
    """(K,). It trains nothing, and so can be asked of a query's few candidate labels."""
    return predictability(examples, usual_cosine(examples.embeddings))


def is_usable_by_vote(examples: Examples) -> bool:
    return is_usable(examples, predictability_by_vote(examples))
