"""How well the real queries are answered: by their own set alone, among all, and among all with no shortcut."""

import io
import math
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from app.answers.engine import Engine
from app.evaluate.asking import query_files
from app.evaluate.metrics import DEPTH, average_precision
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from benchmarks import sets
from benchmarks.encoded_queries import afresh
from benchmarks.scale.queries import TARGETS, captions
from indexer.catalogue.collection import Collection
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes import vector_index
from indexer.indexes.segment import Segment
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip.index import TextIndex
from models.words import match_kernel

MOST_QUERIES = 100


def accuracy(arguments, root):
    engine, figures = Engine(Collection(root)), {}
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        full = _with_full_codes(engine.reader.snapshot(), Path(scratch))

        def answers(query, options):
            found = engine.search(afresh(query), options).results
            with _exhaustive(full):
                return found, engine.search(afresh(query), options).results

        for title, name, questions in _trials(arguments, engine):
            own, scores, shared = sets.engine_for(arguments, name), [], []
            for label, query, options in questions:
                alone, among = own.search(afresh(query), options).results, answers(query, options)
                scores.append([_precision(own, name, label, it) for it in (alone, *among)])
                shared.append(_shared(*among))
            means = " / ".join(f"{100 * fmean(it):.1f}" for it in zip(*scores, strict=True))
            figures[f"{title}: mAP alone / among all / exhaustively"] = means
            figures[f"{title}: top 10 as exhaustive, %"] = fmean(shared)
        shared = [_shared(*answers(Query([]), SearchOptions(k=10, text=it))) for it in captions(arguments)]
    return figures | {"captions: top 10 as exhaustive, %": fmean(shared)}


def _trials(arguments, engine):
    """Each has a title, a set, and questions with their labels."""

    def files(name):
        return sets.spread(query_files(arguments.data / name / "query"), MOST_QUERIES)

    options = SearchOptions(k=DEPTH)
    for name in TARGETS:
        yield (
            name,
            name,
            ((it.label, engine.read(io.BytesIO(it.file.read_bytes())), options) for it in files(name)),
        )
    brands = sorted({it.label for it in files("logos")})
    yield (
        "logos by name",
        "logos",
        ((it, Query([]), replace(options, text=f"the {it} logo")) for it in brands),
    )


def _shared(results, exact):
    return 10 * len({it.id for it in results[:10]} & {it.id for it in exact[:10]})


def _precision(own, name, label, results):
    """A hidden image has its set and label as metadata. A distractor has a shelf, and may have the same label."""
    right = [
        it.metadata.get("shows") == f"{name}/{label}" or (it.label == label and "shelf" not in it.metadata)
        for it in results
    ]
    return average_precision(right, filtered.count(own.collection.catalogue, Filters(labels=(label,))))


def _with_full_codes(snapshot, scratch):
    """Its segments once more, which takes another 13 KB of disk an image."""
    segments = []
    for number, segment in enumerate(snapshot.segments):
        (directory := scratch / str(number)).mkdir()
        Segment.build(snapshot.catalogue, snapshot.vocabulary, segment.frame_ids).save(directory)
        segments.append(Segment.load(directory))
    return tuple(segments)


@contextmanager
def _exhaustive(segments):
    """Every word with its full code, every embedding, and every cell of SigLIP's indexes."""
    shortlist = TextIndex.shortlist
    with (
        patch.object(Snapshot, "segments", segments),
        patch.object(match_kernel, "COMMON_FROM", math.inf),
        patch.object(vector_index, "EXACT_UP_TO", math.inf),
        patch.object(TextIndex, "shortlist", lambda *given: shortlist(*given[:4], read=2**62)),
    ):
        yield
