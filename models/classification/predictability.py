"""How far each label can be told from the picture. A folder's name may be a class, a date or `100APPLE`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask

# Pictures are one group if they lie this share of the way from their label's usual cosine to 1.
# Lower keeps more of an outing out of its own test, and leaves a real class less to learn from.
GROUP_FROM = 0.5
# A label's usual cosine counts as this at most, so that a label of one burst is one group.
TIGHTEST_CLASS = 0.7
# The next three are mean cosines, as shares of the collection's usual cosine between nearest neighbours.
# Under this a label is broad: its pictures have little more in common than any photos.
BROAD_BELOW = 0.3
# A label that is this much less coherent than another may hold some of the other's kind.
LOOSER_BY = 0.17
# A picture that is this much nearer to another label's pictures than to its own label's belongs there.
ASTRAY_BY = 0.13
# The areas under the ROC curve at which a label begins to be predicted, and is predicted in full.
SEPARATION = 0.6, 0.8
# The same for a broad label, whose outings leak more, and the groups that it must have been tested on.
BROAD_SEPARATION = 0.8, 0.9
FEWEST_BROAD_GROUPS = 5
# What a class is forgiven of that area against a looser label, half of which may be of its own kind.
LOOSER_ALLOWANCE = 0.25
# The pair scores, and the shares of a label's pictures, from which it begins to name the query, and does fully.
SAME_THING_SCORE = 0.4, 0.8
SAME_THING_SHARE = 0.3, 0.55


@dataclass(frozen=True)
class Examples:
    """Labelled pictures: (N, D) `embeddings` and (N,) `labels` from 0 to K − 1.

    Copies, bursts and shots of one scene are a group, which a fair test holds out whole. `leaders` (N,) has
    the row of the picture that stands for each one's group.
    """

    embeddings: Floats
    labels: Ints
    leaders: Ints

    @classmethod
    def grouped(cls, embeddings: Floats, labels: Ints) -> Self:
        centres = _sums(embeddings, labels) / np.bincount(labels)[:, None]
        between = centres @ centres.T
        np.fill_diagonal(between, 0)
        leaders = np.arange(len(labels))
        for label, to_others in enumerate(between):
            rows = np.flatnonzero(labels == label)
            # Where even different labels look alike, as scans or screenshots do, likeness proves no burst.
            leaders[rows] = rows[_leaders(embeddings[rows], max(TIGHTEST_CLASS, to_others.max()))]
        return cls(embeddings, labels, leaders)

    @property
    def is_leader(self) -> Mask:
        found: Mask = self.leaders == np.arange(len(self.leaders))
        return found

    @property
    def group_counts(self) -> Ints:
        """(K,). A label with one group shows one thing, and cannot be tested."""
        return np.bincount(self.labels[self.is_leader])


@dataclass(frozen=True)
class HeldOut:
    """Some (n,) `rows` of the examples, and the (n, K) class `scores` that they got unseen."""

    rows: Ints
    scores: Floats

    @classmethod
    def by_mean_cosine(cls, examples: Examples) -> Self:
        """With no training: each group is compared with every other group."""
        rows = np.flatnonzero(examples.is_leader)
        embeddings, labels = examples.embeddings[rows], examples.labels[rows]
        own = labels[:, None] == np.arange(labels.max() + 1)
        sums = embeddings @ _sums(embeddings, labels).T - own * (embeddings**2).sum(axis=1, keepdims=True)
        scores = sums / np.maximum(examples.group_counts - own, 1)
        testable = examples.group_counts[labels] > 1
        return cls(rows[testable], scores[testable])


def coherence(embeddings: Floats, labels: Ints) -> Floats:
    """(K,): the mean cosine between two pictures of each label, and 1 for a lone picture."""
    counts = np.bincount(labels)
    products = (_sums(embeddings, labels) ** 2).sum(axis=1) - np.bincount(labels, (embeddings**2).sum(axis=1))
    return np.where(counts > 1, products / np.maximum(counts * (counts - 1), 1), 1)


def predictability(examples: Examples, usual_cosine: float, trained: HeldOut | None = None) -> Floats:
    """(K,), from 0 to 1: how well each label's unseen groups are told from those of its closest rival.

    Mean cosines tell them best from few examples, and a `trained` classifier where the difference is subtle.
    """
    leading, plain = examples.is_leader, HeldOut.by_mean_cosine(examples)
    coherences = coherence(examples.embeddings[leading], examples.labels[leading]) / usual_cosine
    contenders = ~_mixtures(examples.labels[plain.rows], plain.scores / usual_cosine)
    found = []
    for trial in filter(None, (plain, trained)):
        labels = examples.labels[trial.rows]
        counted = leading[trial.rows] & contenders[labels]
        found.append(_told_apart(labels[counted], trial.scores[counted], coherences))
    best: Floats = np.max(found, axis=0)
    return best


def is_usable(examples: Examples, predictabilities: Floats) -> bool:
    """Whether some label can be predicted, or most name one thing. A stray photo in a folder makes no catalogue."""
    return bool(predictabilities.max() >= 0.5 or (examples.group_counts == 1).mean() > 0.5)


def names_one_thing(scores: Floats) -> float:
    """From 0 to 1, given a query's (n,) pair scores with a label's pictures: do they all show what it shows?"""
    best = scores.max(initial=0)
    share = scores.mean() / best if best else 0
    return float(np.interp(best, SAME_THING_SCORE, (0, 1)) * np.interp(share, SAME_THING_SHARE, (0, 1)))


def _mixtures(labels: Ints, cosines: Floats) -> Mask:
    """(K,): labels such as `unsorted`, most of whose pictures are more like another label's than their own."""
    astray = cosines.max(axis=1) - cosines[np.arange(len(labels)), labels] > ASTRAY_BY
    found: Mask = np.bincount(labels, astray - 0.5, cosines.shape[1]) > 0
    return found


def _told_apart(labels: Ints, scores: Floats, coherences: Floats) -> Floats:
    """(K,), from the (n,) labels of held-out groups and their (n, K) scores."""
    tested = np.bincount(labels, minlength=len(coherences))
    found = np.zeros(len(coherences))
    for label in np.flatnonzero(tested).tolist() if len(coherences) > 1 else ():
        tighter_by = coherences - coherences[label]
        rivals = (tested > 0) & (np.arange(len(tested)) != label)
        areas = _separations(label, labels, scores) + LOOSER_ALLOWANCE * (tighter_by < -LOOSER_BY)
        least = areas[rivals].min(initial=1)
        if coherences[label] >= BROAD_BELOW:
            found[label] = np.interp(least, SEPARATION, (0, 1))
        # Among real classes, a folder of everything else is told by elimination. It must be told from its like.
        elif tested[label] >= FEWEST_BROAD_GROUPS and (tighter_by[rivals] < LOOSER_BY).any():
            found[label] = np.interp(least, BROAD_SEPARATION, (0, 1))
    return found


def _separations(label: int, labels: Ints, scores: Floats) -> Floats:
    """(K,): the area under the ROC curve of a label against each other, less its standard error."""
    leads = scores[:, [label]] - scores
    own, theirs = leads[labels == label][:, labels], leads[np.arange(len(labels)), labels]
    counts = np.maximum(np.bincount(labels, minlength=scores.shape[1]), 1)
    areas = np.bincount(labels, (own > theirs).mean(axis=0), len(counts)) / counts
    bounds: Floats = areas - np.sqrt(areas * (1 - areas) / np.minimum(counts, counts[label]))
    return bounds


def _leaders(embeddings: Floats, tightest: float) -> Ints:
    """For one label's (n, D) embeddings. The picture with the most near it leads them, and so on."""
    cosines = embeddings @ embeddings.T
    leaders = np.full(len(cosines), -1)
    usual = min(np.median(cosines[~np.eye(len(cosines), dtype=bool)]), tightest) if len(cosines) > 1 else 0
    near = cosines >= usual + GROUP_FROM * (1 - usual)
    for row in np.argsort(-near.sum(axis=1), kind="stable"):
        if leaders[row] < 0:
            leaders[near[row] & (leaders < 0)] = row
            leaders[row] = row
    return leaders


def _sums(embeddings: Floats, labels: Ints) -> Floats:
    """(K, D), by label."""
    return np.array([embeddings[labels == label].sum(axis=0) for label in range(labels.max() + 1)])
