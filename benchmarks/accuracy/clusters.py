"""How well the clusters match the labels, which they never see, and how well the layout keeps those together.

In the adjusted Rand index (ARI), each picture that is left out counts as a cluster of its own, and so as a miss.
Pictures without a label are clustered too, but not scored.
"""

import time

import numpy as np
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score

from benchmarks.sets import engine_for, parser_with_features, print_table
from indexer.explore import store
from indexer.explore.making import make_overview
from indexer.explore.scope import Scope
from indexer.filters.filters import EVERYTHING

HEADINGS = [
    "Set",
    "Labels",
    "Clusters",
    "Named",
    "Left out, %",
    "ARI",
    "Nearest point has the label, %",
    "CPU s",
]


def measure(engine):
    catalogue = engine.collection.catalogue
    scope = Scope.of(catalogue, engine.reader.masks, EVERYTHING)
    began = time.process_time()
    overview = make_overview(catalogue, scope.ready, scope.with_siglip)
    took = time.process_time() - began

    image_ids, rows = overview.rows(scope)
    label_of = store.labels(catalogue, image_ids.tolist())
    labels = np.array([label_of[it] or "" for it in image_ids.tolist()])
    clusters, positions, scored = overview.clusters[rows], overview.positions[rows], labels != ""
    each_alone = np.where(clusters < 0, -image_ids, clusters)
    nearest = KDTree(positions).query(positions, 2)[1][:, 1]
    return (
        len(set(labels[scored])),
        len(overview.names),
        np.count_nonzero(overview.names),
        100 * np.mean(clusters[scored] < 0),
        f"{adjusted_rand_score(labels[scored], each_alone[scored]):.2f}",
        100 * np.mean((labels[nearest] == labels)[scored]),
        took,
    )


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--sets", nargs="+", default=["caltech", "scene15", "ukbench", "oxford", "logos"])
    arguments = options.parse_args()
    print_table(HEADINGS, ((name, *measure(engine_for(arguments, name))) for name in arguments.sets))


if __name__ == "__main__":
    main()
