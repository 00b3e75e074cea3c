"""Labels from the labelled pictures that a search finds."""

import numpy as np

from app.retrieval.ranking import Ranking
from indexer.catalogue import contents
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes.classes import class_test, has_too_many_labels
from indexer.indexes.snapshot import Snapshot
from models.arrays import Ints, Mask
from models.classification.label_vote import VOTERS, names_one_thing, predictability_by_vote, vote
from models.classification.predictability import Examples

LABELLED = Filters(labelled=True)
# This many of the results' labels are examined, by this many pictures of each. More is surer, and slower.
CANDIDATES, PICTURES_A_LABEL = 6, 24
# The chance that a match has the query's class: two views of one building may be filed under two.
SAME_CLASS = 0.85
# What a label keeps of its vote with nothing else for it: enough to keep guesses in order.
LEAST_SUPPORT = 0.01


def by_matches(snapshot: Snapshot, ranking: Ranking, allowed: Mask, verified_only: bool) -> dict[str, float]:
    """Each label's probability, from a ranking of the `allowed` frames.

    A match passes on its label if that is a class, or else names the query's one thing. With `verified_only`, only
    a verified match passes on a class: S3R has already judged looks.
    """
    voters = filtered.by_frame_ids(snapshot.catalogue, ranking.frame_ids[:VOTERS].tolist(), LABELLED)
    if not voters:
        return {}
    score_of = dict(zip(ranking.frame_ids.tolist(), ranking.scores.tolist(), strict=True))
    shares = vote([it.label or "" for it in voters], np.array([score_of[it.frame_id] for it in voters]))
    candidates = sorted(shares, key=lambda label: -shares[label])[:CANDIDATES]
    pictures = {label: _pictures(snapshot, label, allowed) for label in candidates}
    is_class = _predictability(snapshot, pictures)
    # A label may have more pictures than a ranking holds. Those left out score about as the last one does.
    unranked = ranking.scores.min()

    def support(label: str) -> float:
        own = [it.frame_id for it in voters if it.label == label]
        best = max((score_of[it] for it in own if it in ranking.verified or not verified_only), default=0)
        scores = np.array([score_of.get(it, unranked) for it in pictures[label].tolist()])
        as_class = is_class.get(label, 0)
        return max(as_class * SAME_CLASS * best + (1 - as_class) * names_one_thing(scores), LEAST_SUPPORT)

    # Scores are probabilities already, so the winner keeps its support unless its rivals need some of it.
    chances = {
        it: share / shares[candidates[0]] * (support(it) if it in pictures else LEAST_SUPPORT)
        for it, share in shares.items()
    }
    total = max(sum(chances.values()), 1)
    return {label: chance / total for label, chance in chances.items()}


def _predictability(snapshot: Snapshot, pictures: dict[str, Ints]) -> dict[str, float]:
    """By label, the probability of being a class. With too many labels for S3R, the candidates are tested now."""
    if classes := snapshot.classes:
        return dict(zip(classes.labels, classes.model.predictability.tolist(), strict=True))
    if not has_too_many_labels(snapshot.catalogue):
        return {}
    frames = {label: found for label, found in pictures.items() if len(found)}
    if len(frames) < 2:  # all the results agree, with hundreds of labels to choose from
        return dict.fromkeys(frames, 1.0)
    numbers = np.repeat(np.arange(len(frames)), [len(it) for it in frames.values()])
    examples = Examples.grouped(snapshot.embeddings(np.concatenate(list(frames.values()))), numbers)
    found = predictability_by_vote(examples, class_test(snapshot.catalogue.preset))
    return dict(zip(frames, found.tolist(), strict=True))


def _pictures(snapshot: Snapshot, label: str, allowed: Mask) -> Ints:
    frame_ids = contents.sample_of_label(snapshot.catalogue, label, PICTURES_A_LABEL)
    frame_ids = frame_ids[frame_ids < len(allowed)]
    found: Ints = frame_ids[allowed[frame_ids]]
    return found
