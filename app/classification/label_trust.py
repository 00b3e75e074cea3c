"""How far each label may be given to a query: if it can be told from the picture, or names the query's one thing."""

import numpy as np

from app.retrieval.ranking import Ranking
from indexer.catalogue import contents
from indexer.indexes.classes import has_too_many_labels
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Ints
from models.classification.label_vote import predictability_by_vote
from models.classification.predictability import Examples, names_one_thing
from models.matching.evidence import confidence

# The trust in any other label: enough to keep guesses in order, and never to look like an answer.
LEAST_TRUST = 0.1
# So many of the neighbours' labels are looked into, by so many pictures of each. More is surer, and slower.
CANDIDATES = 6
PICTURES_A_LABEL = 24
# A label of near-identical pictures cannot be cross-validated, and may have more than a ranking holds.
# From the first of these cosines with them a query begins to be one more, and from the second it is.
ALIKE = 0.6, 0.82


def label_trust(
    snapshot: Snapshot, ranking: Ranking, embedding: Floats, candidates: list[str]
) -> dict[str, float]:
    """From 0 to 1, for S3R's labels and for the `candidates`: those of the query's neighbours, likeliest first."""
    trust = dict.fromkeys(candidates, 0.0)
    if classes := snapshot.classes:
        trust |= zip(classes.labels, classes.model.predictability.tolist(), strict=True)
    doubtful = [label for label in candidates[:CANDIDATES] if trust[label] < 1]
    if classes is None and has_too_many_labels(snapshot.catalogue):
        trust |= _predictability(snapshot, doubtful)
    for label in doubtful:
        trust[label] = max(trust[label], _names_the_thing(snapshot, ranking, embedding, label))
    return {label: max(value, LEAST_TRUST) for label, value in trust.items()}


def _predictability(snapshot: Snapshot, labels: list[str]) -> dict[str, float]:
    """Among so many labels, only these are rivals, so they are cross-validated as they come up."""
    frames = {label: found for label in labels if len(found := _pictures(snapshot, label))}
    if len(frames) < 2:  # all the neighbours agree, with hundreds of labels to choose from
        return dict.fromkeys(frames, 1.0)
    numbers = np.repeat(np.arange(len(frames)), [len(it) for it in frames.values()])
    examples = Examples.grouped(snapshot.embeddings(np.concatenate(list(frames.values()))), numbers)
    return dict(zip(frames, predictability_by_vote(examples).tolist(), strict=True))


def _names_the_thing(snapshot: Snapshot, ranking: Ranking, embedding: Floats, label: str) -> float:
    frame_ids = _pictures(snapshot, label)
    score_of = dict(zip(ranking.frame_ids.tolist(), ranking.scores.tolist(), strict=True))
    for frame_id, geometry in ranking.verified.items():
        score_of[frame_id] = max(score_of.get(frame_id, 0), float(confidence(np.array(geometry.inliers))))
    scores = np.array([score_of.get(frame_id, 0.0) for frame_id in frame_ids.tolist()])
    if len(scores) > 1:
        scores = np.maximum(scores, np.interp(snapshot.embeddings(frame_ids) @ embedding, ALIKE, (0, 1)))
    return names_one_thing(scores)


def _pictures(snapshot: Snapshot, label: str) -> Ints:
    frame_ids = contents.sample_of_label(snapshot.catalogue, label, PICTURES_A_LABEL)
    return frame_ids[frame_ids <= snapshot.last_frame_id]
