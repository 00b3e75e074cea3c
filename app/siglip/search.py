"""Search by description: a sentence alone, or steering the query's pictures."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.ocr.sentences import Ranker, weighed
from app.parsing import BadOption
from app.retrieval.examples import Examples
from app.retrieval.query import Query
from app.retrieval.search import Match, SearchOptions
from app.schemas import Coverage, Result
from app.siglip.knowledge import TextSwitch
from app.stages import timed
from indexer.filters.filters import EVERYTHING
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip.index import TEXT, TextIndex
from models.arrays import Floats, Mask
from models.siglip.sentence_match import distinctive, sentence_scores, steer, steered_scores

# Frames ranked at a time. More makes the first page slower, and deep ones quicker.
POOL = 100


def search_by_text(
    snapshot: Snapshot, query: Query, options: SearchOptions, examples: Examples, text: TextSwitch
) -> tuple[list[Result], Coverage]:
    """Among the frames that the pass has reached, and how many those are."""
    text.require_on()
    if options.mode != "auto":
        raise BadOption("`mode` is for a picture alone. Leave it out with `text`.")
    index, frames = snapshot.piece(TEXT), snapshot.mask(EVERYTHING)
    assert index is not None
    done = np.count_nonzero(frames[: index.last_frame_id + 1])
    coverage = Coverage(done=int(done), total=int(np.count_nonzero(frames)))
    if not done:
        return [], coverage
    model = text.knowledge().model
    pictures = [picture for it in examples.liked(query) for picture in text.pictures(it)]

    def ranker_for(typed: str) -> Ranker:
        with timed("sentence"):
            sentence = model.sentence(typed)
        if pictures:
            return partial(_pool, index, [steer(picture, sentence) for picture in pictures], steered_scores)
        return partial(_pool, index, [distinctive(sentence)], sentence_scores)

    typed = options.text or ""
    weighs_words = options.with_words and not pictures
    ranker = weighed(snapshot, typed, ranker_for, model.knows) if weighs_words else ranker_for(typed)
    return examples.page(snapshot, query, options, ranker), coverage


def _pool(
    index: TextIndex, vectors: list[Floats], score: Callable[[Floats], Floats], allowed: Mask
) -> list[Match]:
    """Each frame once, with its best cosine."""
    best: dict[int, float] = {}
    for vector in vectors:
        hits = index.search(vector, allowed, POOL)
        for frame_id, cosine in zip(hits.frame_ids.tolist(), hits.scores.tolist(), strict=True):
            best[frame_id] = max(cosine, best.get(frame_id, -1))
    frame_ids = sorted(best, key=lambda frame_id: -best[frame_id])[:POOL]
    scores = score(np.array([best[frame_id] for frame_id in frame_ids])).tolist()
    return [Match(it, value, None, None, best[it]) for it, value in zip(frame_ids, scores, strict=True)]
