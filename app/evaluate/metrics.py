"""The measures themselves. Shares run from 0 to 1, and `hits` says of each result, in order, if it is right."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

# The results of a search that are judged.
DEPTH = 100
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Bin:
    """So many answers of about this mean `confidence`, and the share of them that were right."""

    count: int
    confidence: float
    accuracy: float


def average_precision(hits: Sequence[bool], relevant: int) -> float:
    """Over the first DEPTH results, of a query that has so many `relevant` images in the database."""
    ranks = [rank for rank, hit in enumerate(hits[:DEPTH], 1) if hit]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / min(relevant, DEPTH)


def precision_at(hits: Sequence[bool], count: int) -> float:
    """A result that is missing is a wrong one."""
    return sum(hits[:count]) / count


def confusion(truths: Sequence[str], predictions: Sequence[str]) -> dict[str, Counter[str]]:
    """For each true label, in order, how often each label was predicted."""
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for truth, prediction in sorted(zip(truths, predictions, strict=True)):
        rows[truth][prediction] += 1
    return dict(rows)


def class_accuracies(truths: Sequence[str], predictions: Sequence[str]) -> dict[str, float]:
    return {truth: row[truth] / row.total() for truth, row in confusion(truths, predictions).items()}


def mean_class_accuracy(truths: Sequence[str], predictions: Sequence[str]) -> float:
    return fmean(class_accuracies(truths, predictions).values())


def calibration_bins(confidences: Sequence[float], right: Sequence[bool]) -> list[Bin]:
    """Of equal width, in rising order, without the empty ones."""
    bins = defaultdict(list)
    for confidence, hit in sorted(zip(confidences, right, strict=True)):
        bins[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)].append((confidence, hit))
    return [Bin(len(answers), *map(fmean, zip(*answers, strict=True))) for answers in bins.values()]


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """Expected calibration error: the gap between confidence and accuracy in the average answer's bin."""
    bins = calibration_bins(confidences, right)
    return sum(each.count * abs(each.confidence - each.accuracy) for each in bins) / len(confidences)


def share_within(errors: Sequence[float], radius: float) -> float:
    return fmean(error <= radius for error in errors)


def radius_holding(errors: Sequence[float], share: float) -> float:
    """The errors' quantile: the least of them that has this share within it."""
    return float(np.quantile(errors, share, method="inverted_cdf"))
