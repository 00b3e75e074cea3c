"""How many swapped labels the audit misses, beside cleanlab on the peer's embeddings."""

import json
import subprocess
import sys

import numpy as np

from benchmarks.peers import SCRIPTS
from benchmarks.sets import engine_for, parser, print_table
from indexer.catalogue import contents
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from indexer.indexes.classes import class_test
from models.classification.label_cross_validation import LabelCrossValidation, LabelKinds
from models.classification.label_findings import Findings

SWAPPED = 0.05


def swapped(truths, seed):
    """Each of a twentieth of the labels becomes any other."""
    chance, labels, count = np.random.default_rng(seed), truths.copy(), truths.max() + 1
    rows = chance.choice(len(labels), round(SWAPPED * len(labels)), replace=False)
    labels[rows] = (labels[rows] + chance.integers(1, count, len(rows))) % count
    return labels


def audited(labels, read, test):
    validation = LabelCrossValidation(labels, read)
    blocks = validation.blocks()
    return Findings.of(
        labels, LabelKinds.of(labels, read, test), validation.joined(blocks, [*map(validation.score, blocks)])
    )


def by_cleanlab(arguments, name, images, trials):
    asked = {"files": [str(it.folder / it.path) for it in images], "trials": [it.tolist() for it in trials]}
    command = [
        arguments.peer,
        SCRIPTS / "cleanlab_audit.py",
        arguments.collections / f"{name}-peer.npy",
    ]
    return json.loads(
        subprocess.run(command, input=json.dumps(asked), text=True, check=True, stdout=subprocess.PIPE).stdout
    )


def row(arguments, name):
    snapshot = engine_for(arguments, name).reader.snapshot()
    images = sorted(filtered.page(snapshot.catalogue, EVERYTHING, -1), key=lambda it: it.content)
    frame_ids = np.array([it.frame_id for it in images])
    found, features = contents.features(snapshot.catalogue, frame_ids)
    features = features[np.searchsorted(found, frame_ids)]
    truths = np.unique([it.label for it in images], return_inverse=True)[1]
    trials = [swapped(truths, seed) for seed in range(arguments.seed, arguments.seed + arguments.trials)]

    test = class_test(snapshot.catalogue.preset)

    def read(rows):
        return features[rows], snapshot.embed(features[rows])

    *peers, clean_peer = by_cleanlab(arguments, name, images, [*trials, truths])
    totals = np.zeros(5, int)
    for labels, peer in zip(trials, peers, strict=True):
        ours, wrong = audited(labels, read, test), set(np.flatnonzero(labels != truths).tolist())
        flagged = ours.mislabelled.tolist()
        missed = [len(wrong - set(it)) for it in (flagged, peer["order"][: len(flagged)])]
        totals += (
            len(wrong),
            len(flagged),
            *missed,
            sum(ours.suggested[it] == truths[it] for it in wrong & {*flagged}),
        )
    return name, *totals.tolist(), len(audited(truths, read, test).mislabelled), clean_peer["flagged"]


def main():
    options = parser(__doc__)
    options.add_argument("--peer", default=sys.executable, help="the Python of the peer's environment")
    options.add_argument("--sets", nargs="+", default=["caltech", "scene15"])
    options.add_argument("--trials", type=int, default=40)
    options.add_argument("--seed", type=int, default=2000)
    arguments = options.parse_args()
    headings = ["Set", "Swapped", "Flagged", "Missed", "By cleanlab", "Rightly relabelled"]
    headings += ["Flagged with none swapped", "By cleanlab"]
    print_table(headings, (row(arguments, name) for name in arguments.sets))


if __name__ == "__main__":
    main()
