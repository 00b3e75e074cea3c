"""The visual dictionaries paper's Figure 2: how well a codebook from other images serves a data set."""

import numpy as np

from app.experiments.dataset import Dataset
from app.experiments.features import dense_codebook, pyramid_products
from app.experiments.figure import Panel
from app.experiments.protocol import CodingName, Protocol
from app.experiments.report import Report, Row, Score
from app.experiments.trial import LINEAR_SVM, Trial
from models.arrays import Bytes, Floats


def run(
    dataset: Dataset, source: Dataset, training: int | None, coding: CodingName, protocol: Protocol
) -> Report:
    splits = dataset.splits(training, protocol)

    def accuracies(codebook_pictures: list[Bytes]) -> Floats:
        products = pyramid_products(dataset.pictures, dense_codebook(codebook_pictures, protocol), coding)
        trials = (Trial.of(products, dataset.labels, split, protocol.seed) for split in splits)
        return np.array([LINEAR_SVM.class_accuracies(trial).mean() for trial in trials])

    total = len(source.classes)
    counts = [*(2**power for power in range(total.bit_length() - 1)), total]
    turn_of_picture = np.random.default_rng(protocol.seed).permutation(total)[source.labels]
    own = accuracies([dataset.pictures[image] for image in splits[0].train])
    foreign = [
        accuracies([source.pictures[image] for image in np.flatnonzero(turn_of_picture < count)])
        for count in counts
    ]

    names = [*(f"{count} of the source's {total} classes" for count in counts), "own training images"]
    rows: list[Row] = [
        {"codebook from": name, "accuracy": Score.of(runs), "loss": Score.of(own - runs)}
        for name, runs in zip(names, [*foreign, own], strict=True)
    ]
    curves = {
        "the source's codebook": [Score.of(runs).mean for runs in foreign],
        "own codebook": [Score.of(own).mean] * len(counts),
    }
    panel = Panel(
        "Codebook generality", "source classes in the codebook", "accuracy, %", counts, curves, log_x=True
    )
    method = (
        f"Mean per-class accuracy of a linear SVM on pyramids, %. {dataset.describe(splits[0])}; "
        f"{coding} coding; {protocol}. Each codebook is built once, and its classes include those of "
        "the one before."
    )
    return Report("codebooks", method, rows, [panel])
