"""How far each label can be told from the picture. A folder's name may be a class, a date or `100APPLE`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.classification.logistic import Logistic, Measures, probability

# Pictures are one group if they lie this share of the way from their label's usual cosine to 1.
# Lower keeps more of an outing out of its own test, and leaves a real class less to learn from.
GROUP_FROM = 0.5
# A label's usual cosine counts as this at most, so that a label of one burst is one group.
TIGHTEST_CLASS = 0.7
# Coherence, as a share of the usual cosine, counts only within these bounds: likeness alone makes no class.
COHERENCE = 0.03, 0.5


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


def predictability(measures: Measures, class_test: Logistic) -> Floats:
    """(K,): the probability that each label is a class, from its `label_measures`. Zero if it cannot be tested."""
    return np.where(measures["is_testable"], probability(class_test, measures), 0)


def label_measures(examples: Examples, usual_cosine: float, trained: HeldOut | None = None) -> Measures:
    """(K,) each: how well a label's held-out groups are told from other labels', and how alike they are.

    Mean cosines separate labels best from few examples, and a `trained` classifier where the difference is
    subtle, so the better of the two counts.
    """
    leading, counts = examples.is_leader, examples.group_counts
    separations = []
    for trial in filter(None, (HeldOut.by_mean_cosine(examples), trained)):
        counted = leading[trial.rows]
        separations.append(_separations(examples.labels[trial.rows][counted], trial.scores[counted]))
    from_closest, from_most = np.max(separations, axis=0)
    coherences = coherence(examples.embeddings[leading], examples.labels[leading]) / usual_cosine
    return {
        "from_closest": from_closest,
        "from_most": from_most,
        "coherence": np.log(coherences.clip(*COHERENCE)),
        "is_testable": (counts > 1) * float(len(counts) > 1),
    }


def is_usable(examples: Examples, predictabilities: Floats) -> bool:
    """Whether some label is a class, or most labels name one thing each, as a catalogue's do."""
    return bool(predictabilities.max() >= 0.5 or (examples.group_counts == 1).mean() > 0.5)


def joins_group(cosines: Floats) -> bool:
    """Whether a picture with these (n,) cosines to a group of near-identical pictures is one more of them."""
    return len(cosines) > 1 and bool(cosines.max() >= _group_cosine(TIGHTEST_CLASS))


def _separations(labels: Ints, scores: Floats) -> Floats:
    """(2, K): each label's least and median ROC area against another, from (n,) labels and their (n, K) scores."""
    tested = np.bincount(labels, minlength=scores.shape[1])
    found = np.zeros((2, len(tested)))
    for label in np.flatnonzero(tested).tolist():
        rivals = (tested > 0) & (np.arange(len(tested)) != label)
        areas = _roc_areas(label, labels, scores)[rivals] if rivals.any() else np.ones(1)
        found[:, label] = areas.min(), np.median(areas)
    return found


def _roc_areas(label: int, labels: Ints, scores: Floats) -> Floats:
    """(K,): the area under the ROC curve of a label against each other, less its standard error."""
    leads = scores[:, [label]] - scores
    own, theirs = leads[labels == label][:, labels], leads[np.arange(len(labels)), labels]
    counts = np.maximum(np.bincount(labels, minlength=scores.shape[1]), 1)
    areas = np.bincount(labels, (own > theirs).mean(axis=0), len(counts)) / counts
    bounds: Floats = areas - np.sqrt(areas * (1 - areas) / np.minimum(counts, counts[label]))
    return bounds


def _leaders(embeddings: Floats, tightest: float) -> Ints:
    """Greedy grouping of one label's (n, D) embeddings: the picture with the most neighbours leads them first."""
    cosines = embeddings @ embeddings.T
    leaders = np.full(len(cosines), -1)
    usual = min(np.median(cosines[~np.eye(len(cosines), dtype=bool)]), tightest) if len(cosines) > 1 else 0
    near = cosines >= _group_cosine(usual)
    for row in np.argsort(-near.sum(axis=1), kind="stable"):
        if leaders[row] < 0:
            leaders[near[row] & (leaders < 0)] = row
            leaders[row] = row
    return leaders


def _group_cosine(usual: float) -> float:
    return usual + GROUP_FROM * (1 - usual)


def _sums(embeddings: Floats, labels: Ints) -> Floats:
    """(K, D), by label."""
    return np.array([embeddings[labels == label].sum(axis=0) for label in range(labels.max() + 1)])
