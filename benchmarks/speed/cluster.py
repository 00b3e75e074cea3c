"""What a Dask cluster costs: one set indexed and searched on two local workers, and without a cluster."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks import sets
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.catalogue.derived import Builder, rebuild
from indexer.indexes import picture_index
from indexer.indexes.picture_index import SEGMENTS
from tests.dask_cluster import dask_cluster
from tests.running import ask, lookalike, serving

WORKERS = 2
PARTS = 4
QUERIES = 100


def indexing_seconds(folder, blank, root, *options):
    shutil.copytree(blank, root)
    began = time.perf_counter()
    lookalike("index", folder, "--collection", root, "--workers", WORKERS, *options)
    return time.perf_counter() - began


def split(root):
    """A small set fits one segment, which would leave a worker idle."""
    collection = Collection(root)
    most = collection.catalogue.value("SELECT count(*) FROM frames") // PARTS + 1
    with patch.object(picture_index, "MOST_FRAMES", most):
        rebuild(Builder(collection), [SEGMENTS], afresh=True)


def searches(servers, queries):
    """For each server, every query's results and milliseconds. The servers take turns."""
    for server in servers:
        ask(server, "search", queries[0])
    found = [([], []) for _ in servers]
    for query in queries:
        for server, (results, times) in zip(servers, found, strict=True):
            began = time.perf_counter()
            results.append(ask(server, "search", query)["results"])
            times.append(1000 * (time.perf_counter() - began))
    return found


def main():
    options = sets.parser(__doc__)
    options.add_argument("--set", default="oxford")
    arguments = options.parse_args()
    folder = arguments.data / arguments.set
    queries = sorted((folder / "query").rglob("*.jpg"))[:QUERIES]

    with tempfile.TemporaryDirectory() as scratch, dask_cluster() as cluster:
        blank, local, far = (Path(scratch) / name for name in ("blank", "local", "far"))
        Collection.create(blank, ModelChoice())
        cluster.staff(WORKERS)
        on_cluster = "--scheduler", cluster.address
        seconds = [
            indexing_seconds(folder / "database", blank, local),
            indexing_seconds(folder / "database", blank, far, *on_cluster),
        ]
        split(local)
        split(far)
        with serving("--collection", local) as one, serving("--collection", far, *on_cluster) as other:
            (expected, local_ms), (results, far_ms) = searches([one, other], queries)

    sets.print_table(
        ["", "One machine", "Cluster"],
        [
            ["Indexing, s", *seconds],
            ["A search, median ms", *map(statistics.median, (local_ms, far_ms))],
            ["A search, 95th percentile", *(statistics.quantiles(it, n=20)[-1] for it in (local_ms, far_ms))],
        ],
    )
    same = sum(a == b for a, b in zip(expected, results, strict=True))
    print(f"\n{same} of {len(queries)} queries had the same results, scores and outlines.")


if __name__ == "__main__":
    main()
