"""How well the real queries are answered, and how nearly as an exhaustive search would."""

import math
from statistics import fmean
from unittest.mock import patch

import numpy as np

from app.answers.engine import Engine
from app.evaluate.metrics import DEPTH, average_precision
from app.retrieval.search import SearchOptions
from benchmarks.encoded_queries import afresh, encoded
from benchmarks.scale.queries import TARGETS, sources
from indexer.catalogue.collection import Collection
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.filters.metadata import has_value
from indexer.indexes.segment import MOST_FRAMES, Hits
from indexer.indexes.snapshot import Snapshot
from models.arrays import largest
from models.words import match_kernel


def accuracy(arguments, root):
    engine, figures = Engine(Collection(root)), {}
    snapshot, queries = engine.reader.snapshot(), []
    for name in TARGETS:
        precisions = []
        for source in sources(arguments, name):
            queries.append(encoded(engine.read, source.file.read_bytes()))
            shows = f"{name}/{source.label}"
            results = engine.search(queries[-1], SearchOptions(k=DEPTH)).results
            relevant = filtered.count(snapshot.catalogue, Filters(metadata=(has_value("shows", [shows]),)))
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
            with (
                patch.object(Snapshot, "by_embedding", return_value=hits),
                patch.object(match_kernel, "COMMON_FROM", math.inf),
            ):
                shared.append(sum(it.id in found for it in engine.search(afresh(query), options).results))
        figures[f"top 10 as exhaustive, {mode}, %"] = 10 * fmean(shared)
    if classes := snapshot.classes:
        exact = _exhaustive([classes.index], classes.classifier.vectors(features))
        found = (snapshot.by_class(each, snapshot.mask(EVERYTHING), DEPTH) for each in features)
        shared = [
            np.isin(a.frame_ids[:10], b.frame_ids[:10]).sum() for a, b in zip(found, exact, strict=True)
        ]
        figures["top 10 as exhaustive, category, %"] = 10 * fmean(shared)
    return figures


def _exhaustive(parts, vectors):
    """For each of the (Q, D) vectors, the nearest frames by comparing every one."""
    found = [[] for _ in vectors]
    for part in parts:
        for rows in np.array_split(np.arange(len(part.frame_ids)), 1 + len(part.frame_ids) // MOST_FRAMES):
            for hits, cosines in zip(found, vectors @ part.vectors[rows].T, strict=True):
                best = largest(cosines, DEPTH)
                hits.append(Hits(part.frame_ids[rows[best]], cosines[best]))
    return [Hits.merge(hits, DEPTH) for hits in found]
