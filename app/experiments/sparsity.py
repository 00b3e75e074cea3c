"""Accuracy against the number of sub-spaces kept: chosen under a sparsity constraint, or at random."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from app.experiments.dataset import Dataset
from app.experiments.features import dense_codebook, pyramid_products
from app.experiments.figure import Panel
from app.experiments.protocol import CodingName, Protocol
from app.experiments.report import Report, Row, Score, progress
from app.experiments.trial import SUB_SEMANTIC, Trial
from models.classification.sparse_choice import choose, keep

# Points on the curve, spaced evenly on a logarithmic axis.
POINTS = 10


def run(
    dataset: Dataset, training: int | None, coding: CodingName, fixed: Mapping[str, Any], protocol: Protocol
) -> Report:
    splits = dataset.splits(training, protocol)
    codebook = dense_codebook([dataset.pictures[image] for image in splits[0].train], protocol)
    products = pyramid_products(dataset.pictures, codebook, coding)
    settings = SUB_SEMANTIC.fixing(fixed).start
    rng = np.random.default_rng(protocol.seed)

    counts: list[int] = []
    accuracies: dict[str, list[list[float]]] = {"chosen": [], "at random": []}
    for split in progress(splits, "Training"):
        trial = Trial.of(products, dataset.labels, split, protocol.seed)
        model = trial.s3r(settings)
        total = len(model.biases)
        counts = counts or np.unique(np.geomspace(2, total, POINTS).round().astype(int)).tolist()
        orders = choose(model.transform(trial.train), trial.train_labels, total), rng.permutation(total)
        for runs, order in zip(accuracies.values(), orders, strict=True):
            smaller = (
                keep(model, order[:count], trial.train, trial.train_labels, settings) for count in counts
            )
            runs.append([trial.class_accuracies(each.decision(trial.test)).mean() for each in smaller])

    scores = {
        name: [Score.of(at_count) for at_count in np.transpose(runs)] for name, runs in accuracies.items()
    }
    rows: list[Row] = [
        {"sub-spaces kept": count, **{name: column[row] for name, column in scores.items()}}
        for row, count in enumerate(counts)
    ]
    curves = {name: [score.mean for score in column] for name, column in scores.items()}
    panel = Panel("Sparse choice of sub-spaces", "sub-spaces kept", "accuracy, %", counts, curves, log_x=True)
    method = (
        f"Mean per-class accuracy, %. {dataset.describe(splits[0])}; {coding} coding; {protocol}. {settings}."
    )
    return Report("sparse", method, rows, [panel])
