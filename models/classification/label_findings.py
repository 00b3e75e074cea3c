"""Which pictures have the wrong label, which fit none, and which labels are mistaken for each other."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.classification.held_out_ridge import RidgeScores
from models.classification.label_cross_validation import LabelKinds

# At this support a label is as likely of a wrong picture as of a right one, and the odds change so steeply.
EVEN_SUPPORT, STEEPNESS = 0.5, 11
# What a picture loses of that support for being remote from its label's pictures, beside the rival's.
REMOTENESS = 0.3
# The share of mistakes is learnt from the collection, but never taken to be less than this.
FEWEST_MISTAKES = 0.005
# A picture fits no label if it has less than this share of the closeness that the label's pictures usually have.
OUTLIER_BELOW = 0.42
# A label with a greater share of such pictures is a mixture, to which nothing is an outlier.
MOST_OUTLIERS = 0.2
# Among people's folders, one of fewer pictures may be alike by chance, and has none either.
ALIKE_BY_CHANCE = 10
# Between these supports the others neither confirm a label nor refute it.
UNDECIDED = 0.2, 0.6
# A label overlaps others (is blurred) from this share of such pictures. The collection's share is its prior.
BLURRED_FROM, PRIOR_PICTURES = 0.11, 100
# Being outvoted is ordinary there, so a picture must also have less than this share of the usual closeness.
REMOTE_BELOW = 0.6
# Two labels are confused if so many pictures are taken for the other's, and this share of the smaller label.
CONFUSED_FROM, CONFUSED_SHARE = 3, 0.06


@dataclass(frozen=True)
class Confusion:
    """The `rows` of either label that look more like the other's are this `share` of all that the two have."""

    labels: tuple[int, int]
    rows: list[int]
    share: float


@dataclass(frozen=True)
class Findings:
    """An audit's rows, likeliest first.

    `doubt` (N,) is the chance of a wrong label, and `oddness` (N,) runs from 0 to 1.
    """

    mislabelled: Ints
    outliers: Ints
    confusions: list[Confusion]
    suggested: Ints
    doubt: Floats
    oddness: Floats
    is_blurred: Mask
    """(K,): the classes that shade into others, where only a gross mistake shows."""

    @classmethod
    def of(cls, labels: Ints, kinds: LabelKinds, scores: RidgeScores) -> Self:
        rival, is_testable = scores.rival, scores.is_testable
        judged, is_alike = kinds.is_class[labels] & is_testable, _is_alike(labels, kinds)
        usual = _medians(scores.closeness, is_testable, labels)
        fit, rival_fit = scores.closeness / usual[labels], scores.rival_closeness / usual[rival]
        is_outvoted = is_testable & (scores.rival_support > scores.support)

        is_blurred = _is_blurred(labels, scores.support, judged)
        is_clear = (~is_blurred[labels] | (fit < REMOTE_BELOW)) & (rival_fit >= OUTLIER_BELOW)
        nearness = np.nan_to_num(scores.closeness / scores.rival_closeness.clip(0.01), nan=1).clip(0, 1)
        evidence = scores.support - REMOTENESS * (1 - nearness)
        doubt = _doubt(evidence, judged & is_outvoted & is_clear & kinds.is_class[rival], int(judged.sum()))
        is_right = doubt <= 0.5

        oddness = np.nan_to_num(1 - fit).clip(0, 1) * (is_alike[labels] & is_testable & is_right)
        odd = np.bincount(labels, oddness > 1 - OUTLIER_BELOW)
        oddness *= (odd <= np.maximum(MOST_OUTLIERS * np.bincount(labels), 1))[labels]

        is_ordinary = is_right & (oddness <= 1 - OUTLIER_BELOW) & is_alike[labels] & is_alike[rival]
        confusions = _confusions(labels, rival, is_outvoted & is_ordinary)
        mislabelled, outliers = _highest(doubt, 0.5), _highest(oddness, 1 - OUTLIER_BELOW)
        return cls(mislabelled, outliers, confusions, rival, doubt, oddness, is_blurred & kinds.is_class)


def _is_alike(labels: Ints, kinds: LabelKinds) -> Mask:
    """(K,): the labels of one kind of picture. A collection that has just one need only be coherent."""
    is_alike = kinds.is_class | (kinds.is_coherent & (labels.max() == 0))
    found: Mask = is_alike & (kinds.are_mostly_classes | (np.bincount(labels) >= ALIKE_BY_CHANCE))
    return found


def _is_blurred(labels: Ints, support: Floats, judged: Mask) -> Mask:
    """(K,): labels that shade into others. A small one is taken to be much like the rest."""
    undecided = judged & (UNDECIDED[0] < support) & (support < UNDECIDED[1])
    overall = undecided.sum() / max(judged.sum(), 1)
    shares = (np.bincount(labels, undecided) + PRIOR_PICTURES * overall) / (
        np.bincount(labels) + PRIOR_PICTURES
    )
    found: Mask = np.maximum(shares, overall) > BLURRED_FROM
    return found


def _doubt(evidence: Floats, contested: Mask, judged: int) -> Floats:
    """(N,) probabilities of a wrong label. Their prior, the share of mistakes, is estimated by EM."""
    ratios, share = contested * np.exp(STEEPNESS * (EVEN_SUPPORT - evidence.astype(float))), 0.05
    for _ in range(20):
        doubt: Floats = share * ratios / (share * ratios + 1 - share)
        share = float(np.clip(doubt.sum() / max(judged, 1), FEWEST_MISTAKES, 0.5))
    return doubt


def _medians(closeness: Floats, is_testable: Mask, labels: Ints) -> Floats:
    """(K,): each label's median closeness. Pictures that cannot be tested count as 1."""
    values = np.where(is_testable, np.nan_to_num(closeness, nan=1), 1)
    counts = np.bincount(labels)
    medians: Floats = values[np.lexsort([values, labels])][counts.cumsum() - counts + counts // 2]
    return medians.clip(0.01)


def _confusions(labels: Ints, rivals: Ints, mistaken: Mask) -> list[Confusion]:
    sizes, pairs = np.bincount(labels), defaultdict(list)
    for row in np.flatnonzero(mistaken).tolist():
        pair = int(labels[row]), int(rivals[row])
        pairs[min(pair), max(pair)].append(row)
    found = [
        Confusion((a, b), rows, float(len(rows) / (sizes[a] + sizes[b])))
        for (a, b), rows in pairs.items()
        if len(rows) >= max(CONFUSED_FROM, CONFUSED_SHARE * min(sizes[a], sizes[b]))
    ]
    return sorted(found, key=lambda it: (-it.share, it.labels))


def _highest(scores: Floats, above: float) -> Ints:
    return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > above)]
