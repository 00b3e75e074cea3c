"""The S3R paper's Tables 1 and 2: S3R beside its two limiting cases and a plain linear SVM."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.experiments.dataset import Dataset
from app.experiments.features import dense_codebook, pyramid_products
from app.experiments.figure import Panel
from app.experiments.protocol import CodingName, Protocol
from app.experiments.report import Report, Row, Score, progress
from app.experiments.trial import LINEAR_SVM, SUB_SEMANTIC, Method, Trial
from models.arrays import Floats
from models.classification.s3r import EXEMPLARS, SEMANTIC_SPACE, Settings


def run(
    dataset: Dataset,
    trainings: Sequence[int | None],
    codings: Sequence[CodingName],
    fixed: Mapping[str, Any],
    protocol: Protocol,
) -> Report:
    methods = {
        "pyramid, linear SVM": LINEAR_SVM,
        "semantic space": _limiting_case(SEMANTIC_SPACE, fixed),
        "exemplars": _limiting_case(EXEMPLARS, fixed),
        "S3R": SUB_SEMANTIC.fixing(fixed),
    }
    rounds = [dataset.splits(training, protocol) for training in trainings]
    sizes = [len(splits[0].train) // len(dataset.classes) for splits in rounds]
    codebook = dense_codebook([dataset.pictures[image] for image in rounds[0][0].train], protocol)

    rows: list[Row] = []
    panels = []
    for coding in codings:
        products = pyramid_products(dataset.pictures, codebook, coding)
        accuracies: dict[str, list[Floats]] = defaultdict(list)
        for split in progress([split for splits in rounds for split in splits], "Training"):
            trial = Trial.of(products, dataset.labels, split, protocol.seed)
            for name, method in methods.items():
                accuracies[name].append(method.class_accuracies(trial))
        # Each is (training sizes, repeats, classes).
        tables = {
            name: np.reshape(runs, (len(sizes), protocol.repeats, -1)) for name, runs in accuracies.items()
        }
        for name, table in tables.items():
            scores = {
                f"{size} a class": Score.of(runs)
                for size, runs in zip(sizes, table.mean(axis=2), strict=True)
            }
            rows.append({"method": name, "coding": coding, **scores})
        panels.append(_panel(coding, tables, sizes, dataset.classes))

    given = "".join(f"{name} = {value}, " for name, value in fixed.items())
    method_text = (
        f"Mean per-class accuracy, %. {dataset.describe(*(splits[0] for splits in rounds))}; {protocol}. "
        f"Settings: {given}{'others ' * bool(fixed)}by cross-validation on each split's training images."
    )
    return Report("s3r", method_text, rows, panels)


def _limiting_case(preset: Settings, fixed: Mapping[str, Any]) -> Method:
    """It has no graph to tune, and keeps its own α and M whatever the user fixed."""
    method = replace(SUB_SEMANTIC, start=preset, choices={"class_cost": SUB_SEMANTIC.choices["class_cost"]})
    return method.fixing({**fixed, "alpha": preset.alpha, "subspaces": preset.subspaces})


def _panel(coding: str, tables: Mapping[str, Floats], sizes: list[int], classes: list[str]) -> Panel:
    """Accuracy by training size, or by class where there is only one size."""
    by_size = len(sizes) > 1
    curves = {
        name: (100 * table.mean(axis=(1, 2) if by_size else (0, 1))).tolist()
        for name, table in tables.items()
    }
    x_label = "training images a class" if by_size else "class"
    return Panel(f"{coding} coding", x_label, "accuracy, %", sizes if by_size else classes, curves)
