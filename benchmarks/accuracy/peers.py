"""What embedding-only search scores on the real sets: one vector a picture, ranked by cosine.

Classes are told by logistic regression, and a place is that of the nearest neighbour.
"""

import subprocess
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from app.evaluate import metrics
from app.evaluate.asking import query_files
from benchmarks import peers
from benchmarks.sets import parser, print_table
from models.sphere import kilometres, to_vectors

PEERS = {
    "DINOv2-S": "facebook/dinov2-small",
    "DINOv2-B": "facebook/dinov2-base",
    "SigLIP 2": "google/siglip2-base-patch16-224",
}


@dataclass(frozen=True)
class Embedded:
    """One side of a set."""

    files: list
    vectors: np.ndarray

    @property
    def labels(self):
        return np.array([file.label or "" for file in self.files])

    @property
    def points(self):
        return to_vectors(np.array([astuple(file.location) for file in self.files]))


def embedded(arguments, model, name):
    """A set's database and its queries. Their vectors are kept from run to run."""
    folder = (arguments.data / name).resolve()
    kept = arguments.collections / "peers" / f"{Path(model).name}-{name}.npz"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        script = peers.SCRIPTS / "vectors.py"
        subprocess.run([arguments.peer_python, script, model, folder, kept], check=True)
    with np.load(kept) as arrays:
        vectors = dict(zip((folder / path for path in arrays["paths"]), arrays["vectors"], strict=True))
    for side in "database", "query":
        files = query_files(folder / side)
        yield Embedded(files, np.array([vectors[it.file] for it in files]))


def mean_average_precision(database, queries):
    order = np.argsort(-queries.vectors @ database.vectors.T)
    hits = database.labels[order] == queries.labels[:, None]
    return fmean(metrics.average_precision(row, row.sum()) for row in hits)


def first_is_right(database, queries):
    return np.mean(database.labels[np.argmax(queries.vectors @ database.vectors.T, axis=1)] == queries.labels)


def class_accuracy(database, queries):
    classifier = LogisticRegression(C=10, max_iter=1000).fit(database.vectors, database.labels)
    return metrics.mean_class_accuracy(queries.labels, classifier.predict(queries.vectors))


def within_25_m(database, queries):
    nearest = np.argmax(queries.vectors @ database.vectors.T, axis=1)
    return metrics.share_within(kilometres(queries.points, database.points[nearest]), 0.025)


MEASURES = [
    *(
        (name, "mAP", mean_average_precision)
        for name in ("logos", "oxford", "caltech", "holidays", "covers", "ukbench")
    ),
    ("grocery", "first is right", first_is_right),
    *((name, "mean per-class accuracy", class_accuracy) for name in ("caltech", "scene15")),
    ("london", "within 25 m", within_25_m),
]


def main():
    options = parser(__doc__)
    options.add_argument("peer_python", help="the Python of the peer's environment")
    arguments = options.parse_args()
    rows = (
        (name, heading, *(100 * measure(*embedded(arguments, model, name)) for model in PEERS.values()))
        for name, heading, measure in MEASURES
    )
    print_table(["Set", "Measure, %", *PEERS], rows)


if __name__ == "__main__":
    main()
