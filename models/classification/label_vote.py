"""Labels by a vote among neighbours."""

from collections import defaultdict
from collections.abc import Sequence

from models.arrays import Floats
from models.classification.classifier import softmax

VOTERS = 20
# A neighbour with this much less evidence than the best has 1/e of its voice.
SOFTNESS = 0.25


def vote(labels: Sequence[str], totals: Floats) -> dict[str, float]:
    """Each label's share, from the neighbours' labels and their (N,) summed evidence."""
    shares: dict[str, float] = defaultdict(float)
    for label, voice in zip(labels, softmax(totals / SOFTNESS).tolist(), strict=True):
        shares[label] += voice
    return shares
