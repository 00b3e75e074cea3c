"""WSA for classification: alone and in a pyramid, beside the poolings that it is meant to improve on."""

import numpy as np

from app.experiments.dataset import Dataset
from app.experiments.features import POOLINGS, dense_codebook, encode
from app.experiments.figure import Panel
from app.experiments.protocol import CodingName, Protocol
from app.experiments.report import Report, Row, Score
from app.experiments.trial import LINEAR_SVM, Trial


def run(dataset: Dataset, training: int | None, coding: CodingName, protocol: Protocol) -> Report:
    splits = dataset.splits(training, protocol)
    codebook = dense_codebook([dataset.pictures[image] for image in splits[0].train], protocol)
    rows: list[Row] = []
    curves = {}
    for name, vectors in zip(
        POOLINGS, encode(dataset.pictures, codebook, coding, list(POOLINGS)), strict=True
    ):
        products = vectors @ vectors.T
        trials = (Trial.of(products, dataset.labels, split, protocol.seed) for split in splits)
        accuracies = np.array([LINEAR_SVM.class_accuracies(trial) for trial in trials])
        rows.append(
            {"pooling": name, "vector size": vectors.shape[1], "accuracy": Score.of(accuracies.mean(axis=1))}
        )
        curves[name] = (100 * accuracies.mean(axis=0)).tolist()
    method = (
        f"Mean per-class accuracy of a linear SVM, %. {dataset.describe(splits[0])}; "
        f"{coding} coding; {protocol}."
    )
    return Report(
        "wsa",
        method,
        rows,
        [Panel("Pooling for classification", "class", "accuracy, %", dataset.classes, curves)],
    )
