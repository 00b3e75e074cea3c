"""How well the real queries are answered: by their own set alone, among all, and among all with no shortcut."""

import io
import math
import tempfile
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from app.answers.engine import Engine
from app.evaluate.asking import query_files
from app.evaluate.metrics import DEPTH, average_precision
from app.evaluate.sentences import query_sentences
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from benchmarks import sets
from benchmarks.encoded_queries import afresh
from benchmarks.scale.queries import DESCRIBED, TARGETS
from indexer.catalogue.collection import Collection
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes import vector_index
from indexer.indexes.segment import Segment
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip.index import TextIndex
from models.words import match_kernel

MOST_QUERIES, SENTENCES = 100, 200


def accuracy(arguments, root):
    engine = Engine(Collection(root))
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        full = _with_full_codes(engine.reader.snapshot(), Path(scratch))
        figures, shared = {}, defaultdict(list)
        for name in (*TARGETS, DESCRIBED):
            own, scores = sets.engine_for(arguments, name), []
            ways = (own, nullcontext), (engine, nullcontext), (engine, lambda: _exhaustive(full))
            for label, query, options in _questions(arguments.data / name / "query", engine):
                answers = []
                for asked, way in ways:
                    with way():
                        answers.append(asked.search(afresh(query), options).results)
                scores.append([_score(own, name, label, it) for it in answers])
                top, exact = ({it.id for it in results[:10]} for results in answers[1:])
                shared["sentences" if options.text else "pictures"].append(len(top & exact))
            measure = "recall@10" if name == DESCRIBED else "mAP"
            figures[f"{name}, {measure}: alone / among all / exhaustively"] = " / ".join(
                f"{100 * fmean(it):.1f}" for it in zip(*scores, strict=True)
            )
    return figures | {f"top 10 as exhaustive, {kind}, %": 10 * fmean(it) for kind, it in shared.items()}


def _questions(folder, engine):
    """Each with its label."""
    if sentences := query_sentences(folder):
        for it in sets.spread(sentences, SENTENCES):
            yield it.label, Query([]), SearchOptions(k=10, text=it.text)
    else:
        for it in sets.spread(query_files(folder), MOST_QUERIES):
            yield it.label, engine.read(io.BytesIO(it.file.read_bytes())), SearchOptions(k=DEPTH)


def _score(own, name, label, results):
    """A hidden image has its set and label as metadata. A distractor has none, but may have the same label."""
    right = [
        it.metadata.get("shows") == f"{name}/{label}" or (it.label == label and "shelf" not in it.metadata)
        for it in results
    ]
    if name == DESCRIBED:
        return any(right)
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
