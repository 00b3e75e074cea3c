"""Real sets hidden among generated distractors: what a collection of that size costs, and how well it answers.

Run `build` first. Each step is a process of its own, so that its memory is its own. Linux only.
"""

import io
import os
import resource
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

import numpy as np

from app.duplicates import duplicates
from app.engine import Engine
from app.evaluate.asking import query_files
from app.evaluate.metrics import DEPTH, average_precision
from app.info import info
from app.search import SearchOptions
from app.upkeep import refresh
from benchmarks import sets
from benchmarks.distractors import FOLDER, Distractors, fill, hide
from indexer import edits, map_cells, records
from indexer.collection import Collection
from indexer.description import Description
from indexer.folders import FolderOptions
from indexer.identity import known_rows
from indexer.plan import make_plan
from indexer.publish import publish_segments
from indexer.records import EVERYTHING, Filters
from indexer.scan import Entry, Listing
from indexer.segment import MOST_FRAMES, Hits
from indexer.snapshot import Reader, Snapshot
from indexer.sources import Source
from indexer.workers import usable_cores
from models.arrays import largest
from models.location import Location

TARGETS = ("covers", "holidays", "ukbench", "oxford")
BACKGROUND = ("world", "london", "caltech", "scene15")
QUERIES_A_SET = 40
TIMED_QUERIES = 40
DUPLICATES_S = 20
LONDON = Location(51.51, -0.13)


def build(arguments, root):
    def real(name):
        return sets.engine_for(arguments, name).collection

    collection = hide({name: real(name) for name in TARGETS}, root)
    distractors, spent = Distractors([real(name) for name in BACKGROUND]), {}
    for size in (*range(MOST_FRAMES, arguments.size, MOST_FRAMES), arguments.size):
        fill(collection, distractors, size)
        with _processor_time(spent, "codebook and segments, CPU s"):
            publish_segments(collection, arguments.size - size, usable_cores())
    with _processor_time(spent, "S3R and geocoder, CPU s"):
        refresh(collection)
    return spent | {"peak memory, MB": _peak_mb(), "disk an image, KB": _disk_kb(collection)}


def accuracy(arguments, root):
    engine, figures = Engine(Collection(root)), {}
    snapshot, queries = engine.reader.snapshot(), []
    for name in TARGETS:
        precisions = []
        for source in _queries(arguments, name):
            queries.append(_encoded(engine, source.file.read_bytes()))
            shows = f"{name}/{source.label}"
            results = engine.search(queries[-1], SearchOptions(k=DEPTH)).results
            relevant = records.count(snapshot.catalogue, Filters(where=(("shows", shows),)))
            precisions.append(
                average_precision([it.metadata.get("shows") == shows for it in results], relevant)
            )
        figures[f"mAP, {name}"] = 100 * fmean(precisions)

    features = np.stack([query.probes[0].appearance().features for query in queries])
    exact = _exhaustive(snapshot.segments, snapshot.embed(features))
    for mode in ("auto", "similar"):
        options, shared = SearchOptions(k=10, mode=mode), []
        for query, hits in zip(queries, exact, strict=True):
            found = {it.id for it in engine.search(query, options).results}
            with patch.object(Snapshot, "by_embedding", return_value=hits):
                shared.append(sum(it.id in found for it in engine.search(query, options).results))
        figures[f"top 10 as exhaustive, {mode}, %"] = 10 * fmean(shared)
    if classes := snapshot.classes:
        exact = _exhaustive([classes.index], classes.classifier.vectors(features))
        found = (snapshot.by_class(each, snapshot.mask(EVERYTHING), DEPTH) for each in features)
        shared = [np.isin(a.frames[:10], b.frames[:10]).sum() for a, b in zip(found, exact, strict=True)]
        figures["top 10 as exhaustive, category, %"] = 10 * fmean(shared)
    return figures


def speed(arguments, root):
    files = [source.file.read_bytes() for name in TARGETS for source in _queries(arguments, name)]
    files = files[:: len(files) // TIMED_QUERIES]
    _forget_cached(root)
    began = time.perf_counter()
    engine = Engine(Collection(root))
    engine.search(_encoded(engine, files[0]), SearchOptions())
    figures = {"start to first answer, cold": 1000 * (time.perf_counter() - began)}

    encodings, queries = zip(*(_timed(_encoded, engine, file) for file in files[1:]), strict=True)
    figures["encoding the query"] = median(encodings)
    for state in ("cold", "warm"):
        times = [_timed(engine.search, query, SearchOptions())[0] for query in queries]
        figures |= {f"finding, {state}": median(times), f"finding, {state}, slowest": max(times)}

    for _ in range(2):  # the first round only warms the disk's cache
        engine.reader = Reader(engine.collection)
        engine.search(queries[0], SearchOptions())
        figures |= {name: _timed(task)[0] for name, task in _tasks(engine, queries[0], files[0]).items()}
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return figures | {"own memory, MB": int(status["RssAnon"].split()[0]) // 1024}


def upkeep(_, root):
    """Planning a run of `index` in which nothing has changed, and looking for copies for a while."""
    collection, figures = Collection(root), {}
    entries = [Entry(row.path, row.size, row.mtime_ns) for row in known_rows(collection.catalogue, "folder")]
    source = Source(FOLDER, FolderOptions(), Listing(entries, {}, {}, set()), {}, [], manifest_missing=True)
    with _processor_time(figures, "planning, CPU s"):
        make_plan(collection.catalogue, [source], allow_removal=False)
    figures["planning's peak memory, MB"] = _peak_mb()

    before, began = duplicates(collection, budget_s=0).checked, time.process_time()
    checked = duplicates(collection, budget_s=DUPLICATES_S).checked
    each = 1000 * (time.process_time() - began) / max(checked - before, 1)
    return figures | {f"duplicates, images {before:,} to {checked:,}, CPU ms each": each}


def _tasks(engine, query, file):
    """Each filter is new to the engine, which answers a repeated one as quickly as none."""
    collection, catalogue = engine.collection, engine.collection.catalogue
    content, shelf = engine.encoder.content(io.BytesIO(file)), Filters(where=(("shelf", "7"),))

    def searching(**options):
        return lambda: engine.search(query, SearchOptions(**options))

    def browsing(filters):
        return lambda: (records.page(catalogue, filters, 100), records.count(catalogue, filters))

    def then_searching(edit, *details):
        return lambda: (edit(collection, *details), searching()())

    upload = io.BytesIO(file), "new.jpg", content, Description(external_id="new")
    return {
        "no filter": searching(),
        "label": searching(filters=Filters(labels=("Bedroom",))),
        "path_prefix": searching(filters=Filters(path_prefix="0005/")),
        "where": searching(filters=shelf),
        "near": searching(filters=Filters(near=(LONDON, 2))),
        "group_by label": searching(group_by="label", filters=Filters(labelled=True)),
        "group_by metadata": searching(group_by="shelf", k=50),
        "category": searching(mode="category"),
        "geocoding": lambda: engine.geocode(query),
        "browsing": browsing(EVERYTHING),
        "browsing, where": browsing(shelf),
        "info": lambda: info(collection),
        "map of the world": lambda: map_cells.cells(
            catalogue, EVERYTHING, map_cells.Bounds(-180, -90, 180, 90), 2
        ),
        "adding, then a search": then_searching(edits.add, *upload),
        "deleting, then a search": then_searching(edits.delete, "new"),
    }


def _queries(arguments, name):
    files = query_files(arguments.data / name / "query")
    return [files[number * len(files) // QUERIES_A_SET] for number in range(QUERIES_A_SET)]


def _encoded(engine, file):
    query = engine.read(io.BytesIO(file))
    [probe] = query.probes
    probe.begin_appearance()
    probe.keypoints()
    probe.appearance()
    return query


def _exhaustive(parts, vectors):
    """For each of the (Q, D) vectors, the nearest frames by comparing every one."""
    found = [[] for _ in vectors]
    for part in parts:
        for rows in np.array_split(np.arange(len(part.frames)), 1 + len(part.frames) // MOST_FRAMES):
            for hits, cosines in zip(found, vectors @ part.vectors[rows].T, strict=True):
                best = largest(cosines, DEPTH)
                hits.append(Hits(part.frames[rows[best]], cosines[best]))
    return [Hits.merge(hits, DEPTH) for hits in found]


def _files(root):
    return [path for path in root.rglob("*") if path.is_file()]


def _forget_cached(root):
    for path in _files(root):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _disk_kb(collection):
    """Without the model and the thumbnails."""
    size = sum(path.stat().st_size for path in _files(collection.root) if path.parent != collection.model)
    thumbnails = collection.catalogue.value("SELECT sum(length(jpeg)) FROM thumbnails")
    return (size - thumbnails) / records.count(collection.catalogue) / 1000


def _peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def _timed(task, *arguments):
    began = time.perf_counter()
    result = task(*arguments)
    return 1000 * (time.perf_counter() - began), result


@contextmanager
def _processor_time(spent, name):
    began = time.process_time()
    yield
    spent[name] = spent.get(name, 0) + time.process_time() - began


if __name__ == "__main__":
    steps = {step.__name__: step for step in (build, accuracy, speed, upkeep)}
    options = sets.parser(__doc__)
    options.add_argument("size", type=int, help="images in all; each needs 40 KB of disk")
    options.add_argument("step", choices=steps)
    arguments = options.parse_args()
    figures = steps[arguments.step](arguments, arguments.collections / f"among-{arguments.size}")
    sets.print_table([arguments.step, f"{arguments.size:,} images"], figures.items())
