"""Semantic separability: how far the distances within a class lie apart from those between classes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from app.experiments.dataset import Dataset
from app.experiments.features import dense_codebook, encode, sample_descriptors
from app.experiments.figure import Panel
from app.experiments.protocol import CodingName, Protocol, Unsuitable
from app.experiments.report import Report, Row, Score, progress
from app.experiments.trial import SUB_SEMANTIC, Trial
from models.arrays import Floats, Ints, unit
from models.geo.bag_of_scenes import assign

# Unit vectors lie from 0 to 2 apart. Finer bins show more, and with few pairs understate the overlap.
EDGES = np.linspace(0, 2, 201)


def run(
    dataset: Dataset, training: int | None, coding: CodingName, fixed: Mapping[str, Any], protocol: Protocol
) -> Report:
    splits = dataset.splits(training, protocol)
    if np.bincount(dataset.labels[splits[0].test]).max() < 2:
        raise Unsuitable("No class has two test images, so there is no distance within a class to measure.")
    codebook = dense_codebook([dataset.pictures[image] for image in splits[0].train], protocol)
    bags, pyramids = encode(dataset.pictures, codebook, coding, ["max", "max, pyramid"])
    products = pyramids @ pyramids.T
    settings = SUB_SEMANTIC.fixing(fixed).start

    histograms = defaultdict(list)
    for repeat, split in enumerate(progress(splits, "Measuring")):
        trial = Trial.of(products, dataset.labels, split, protocol.seed)
        semantic = trial.s3r(settings).transform
        spaces = {
            "descriptors": sample_descriptors(
                [dataset.pictures[i] for i in split.test], 1, protocol.seed + repeat
            ),
            "bags of words": bags[split.test],
            "bags of scenes": assign(products[np.ix_(split.test, split.train)]),
            "S3R": semantic(trial.test) - semantic(trial.train).mean(axis=0),
        }
        for name, vectors in spaces.items():
            histograms[name].append(distributions(vectors, trial.test_labels))

    rows: list[Row] = [
        {"space": name, "overlap": Score.of(np.min(runs, axis=1).sum(axis=1))}
        for name, runs in histograms.items()
    ]
    method = (
        "Overlap of the distributions of same-class and other-class distances among test images, %. "
        f"{dataset.describe(splits[0])}, which are also the scenes; {coding} coding; {protocol}. {settings}."
    )
    return Report(
        "separability",
        method,
        rows,
        [_panel(name, np.mean(runs, axis=0)) for name, runs in histograms.items()],
    )


def distributions(vectors: Floats, labels: Ints) -> Floats:
    """(2, bins): the shares of same-class and of other-class pairs at each distance, after scaling to one."""
    scaled = unit(vectors)
    lengths = (scaled**2).sum(axis=1)
    pairs = np.triu(np.ones((len(labels), len(labels)), bool), 1)
    distances = np.sqrt(np.clip(lengths[:, None] + lengths - 2 * scaled @ scaled.T, 0, 4))
    same = labels[:, None] == labels
    counts = np.array([np.histogram(distances[pairs & kind], EDGES)[0] for kind in (same, ~same)])
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares


def _panel(name: str, shares: Floats) -> Panel:
    seen = np.flatnonzero(shares.max(axis=0) > shares.max() / 500)
    shown = slice(seen[0], seen[-1] + 1)
    same, other = (100 * shares[:, shown]).tolist()
    centres = (EDGES[1:] + EDGES[:-1]) / 2
    return Panel(
        name, "distance", "pairs, %", centres[shown].tolist(), {"same class": same, "other class": other}
    )
