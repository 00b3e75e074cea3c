"""The visual dictionaries paper's Figure 4: pooling for retrieval, on keypoints."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from app.experiments.dataset import read_pixels
from app.experiments.features import POOLINGS, SAMPLE, train_codebook
from app.experiments.figure import Panel
from app.experiments.protocol import CodingName, Protocol, Unsuitable
from app.experiments.report import Report, Row, Score, progress
from indexer.sync.sources import labelled_files
from models.arrays import Floats, Mask, unit
from models.features.keypoints import Keypoints, detect
from models.presets.preset import DEFAULT_PRESET
from models.words import pooling, wsa
from models.words.coding import CODINGS, Codes

# WSA's variants, and the width of each one's window as a share of the origin's scale.
WINDOWS = {"WSA": None, "WSA, window": 1, "WSA, ½ window": 0.5, "WSA, ¼ window": 0.25}
PLOTTED = [("max", "cosine"), ("max, pyramid", "cosine"), ("WSA", "cosine"), ("WSA", "shared words")]


@dataclass(frozen=True)
class DescribedImage:
    """`extent` is the picture's width and height, in the units of its points."""

    file: Path
    label: str | None
    points: Keypoints
    extent: Floats


@dataclass(frozen=True)
class Distances:
    """The (queries, database) `distances` by one `measure` between the vectors of one `pooling`."""

    pooling: str
    measure: str
    size: int
    distances: Floats


def run(database_folder: Path, query_folder: Path, coding: CodingName, protocol: Protocol) -> Report:
    database = _read(database_folder)
    if not any(len(image.points) for image in database):
        raise Unsuitable(f"No image in {database_folder} has keypoints.")
    queries = [query for query in _read(query_folder) if any(_answers(image, query) for image in database)]
    if not queries:
        raise Unsuitable("No query shares its label with a database image, so no result could be right.")
    relevant = np.array([[_answers(image, query) for image in database] for query in queries])
    itself = np.array([[image.file == query.file for image in database] for query in queries])
    sample = np.concatenate(
        [image.points[: max(SAMPLE // len(database), 1)].descriptors for image in database]
    )

    images = queries + database
    sizes = {}
    measured = defaultdict(list)
    for repeat in progress(range(protocol.repeats), "Ranking"):
        codebook = train_codebook(sample, protocol, repeat)
        codes = [CODINGS[coding](image.points.descriptors, codebook) for image in images]
        for ranking in _every_distance(images, codes, len(queries)):
            key = ranking.pooling, ranking.measure
            sizes[key] = ranking.size
            measured[key].append(precisions(np.where(itself, np.inf, ranking.distances), relevant))

    rows: list[Row] = []
    for key, runs in measured.items():
        average, at_ten = map(Score.of, np.mean(runs, axis=2).T)
        rows.append(
            {"pooling": key[0], "distance": key[1], "size": sizes[key], "mAP": average, "P@10": at_ten}
        )
    # An S-curve is one method's scores, query by query, in falling order.
    curves = {f"{key[0]} ({key[1]})": -np.sort(-100 * np.mean(measured[key], axis=0)) for key in PLOTTED}
    panels = [
        Panel(
            "S-curves",
            "queries, best first",
            title,
            list(range(1, len(queries) + 1)),
            {name: curve[which].tolist() for name, curve in curves.items()},
        )
        for which, title in enumerate(["average precision, %", "P@10, %"])
    ]
    method = (
        f"{len(queries):,} queries against {len(database):,} images, in %; {coding} coding; {protocol}. "
        "Each repeat has a codebook of its own."
    )
    return Report("pooling", method, rows, panels)


def precisions(distances: Floats, relevant: Mask) -> Floats:
    """(2, queries): average precision, and precision in the first ten. A tie goes to the wrong result."""
    hits = np.take_along_axis(relevant, np.lexsort((relevant, distances)), axis=1)
    so_far = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return np.stack([(so_far * hits).sum(axis=1) / hits.sum(axis=1), hits[:, :10].mean(axis=1)])


def _every_distance(images: list[DescribedImage], codes: list[Codes], queries: int) -> Iterator[Distances]:
    """The first `queries` of the images against the rest, by every pooling and distance."""
    coded = list(zip(codes, images, strict=True))
    for name in ("average", "max", "max, pyramid"):
        vectors = (POOLINGS[name](own, image.points.positions / image.extent) for own, image in coded)
        yield _by_cosine(name, vectors, queries)
    for name, width in WINDOWS.items():
        counters = np.stack([_arrangement(own, image.points, width) for own, image in coded])
        yield _by_cosine(name, counters, queries)
        for over in ("shared", "all"):
            distances = np.array(
                [wsa.distance(query, counters[queries:], over) for query in counters[:queries]]
            )
            yield Distances(name, f"{over} words", counters[0].size, distances)


def _arrangement(codes: Codes, points: Keypoints, width: float | None) -> Floats:
    return pooling.arrangement(codes, points.positions, width * points.scales if width else None)


def _by_cosine(name: str, vectors: Iterable[Floats], queries: int) -> Distances:
    rows = sparse.vstack([sparse.csr_array(unit(vector.reshape(1, -1))) for vector in vectors])
    return Distances(name, "cosine", rows.shape[1], 1 - (rows[:queries] @ rows[queries:].T).toarray())


def _read(folder: Path) -> list[DescribedImage]:
    return [
        DescribedImage(
            source.file.resolve(),
            source.label,
            detect(pixels, DEFAULT_PRESET.keypoint_area, DEFAULT_PRESET.most_keypoints),
            np.divide(pixels.shape[1::-1], max(pixels.shape[:2])),
        )
        for source, pixels in read_pixels(labelled_files(folder))
    ]


def _answers(image: DescribedImage, query: DescribedImage) -> bool:
    return bool(query.label) and image.label == query.label and image.file != query.file
