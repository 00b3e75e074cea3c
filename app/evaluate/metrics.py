"""The measures themselves. Shares run from 0 to 1, and `hits` says of each result, in order, if it is right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics.cluster import contingency_matrix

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
    # Sparse, as a catalogue may have as many labels as images.
    counts = contingency_matrix(truths, predictions, sparse=True).tocoo()
    rows, columns = sorted(set(truths)), sorted(set(predictions))
    found = {truth: Counter[str]() for truth in rows}
    for row, column, count in zip(counts.row, counts.col, counts.data.tolist(), strict=True):
        found[rows[row]][columns[column]] = count
    return found


def class_accuracies(truths: Sequence[str], predictions: Sequence[str]) -> dict[str, float]:
    return {truth: row[truth] / row.total() for truth, row in confusion(truths, predictions).items()}


def mean_class_accuracy(truths: Sequence[str], predictions: Sequence[str]) -> float:
    return fmean(class_accuracies(truths, predictions).values())


def calibration_bins(confidences: Sequence[float], right: Sequence[bool]) -> list[Bin]:
    """Of equal width, in rising order, without the empty ones."""
    if not confidences:
        return []
    accuracies, means = calibration_curve(right, confidences, pos_label=True, n_bins=CALIBRATION_BINS)
    # It gives no counts. Its bins hold their upper edges.
    edges = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
    _, counts = np.unique(np.searchsorted(edges, confidences), return_counts=True)
    return list(map(Bin, counts.tolist(), means.tolist(), accuracies.tolist()))


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """Expected calibration error: the gap between confidence and accuracy in the average answer's bin."""
    bins = calibration_bins(confidences, right)
    return sum(each.count * abs(each.confidence - each.accuracy) for each in bins) / len(confidences)


def share_within(errors: Sequence[float], radius: float) -> float:
    return fmean(error <= radius for error in errors)


def radius_holding(errors: Sequence[float], share: float) -> float:
    """The errors' quantile: the least of them that has this share within it."""
    return float(np.quantile(errors, share, method="inverted_cdf"))
