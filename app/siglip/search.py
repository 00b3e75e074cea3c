"""Search by description: a sentence alone, or steering the query's pictures."""

from functools import cache, partial

import numpy as np

from app.ocr.sentences import Ranker, weighed
from app.parsing import BadOption
from app.retrieval.examples import Examples
from app.retrieval.query import Query
from app.retrieval.search import Match, SearchOptions
from app.schemas import Coverage, Result
from app.siglip.knowledge import TextSwitch
from app.siglip.sentence_query import SentenceQuery
from app.stages import timed
from indexer.filters.filters import EVERYTHING
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip import store
from indexer.passes.siglip.index import READ_FOR_A_SENTENCE, TEXT, WINDOWS
from models.arrays import Floats, Ints, Mask, among, largest
from models.matching.evidence import probability
from models.siglip.exclusion import split_exclusions
from models.siglip.windows import STORED

# The candidates from each of the two indexes. More misses fewer, and reads more of the catalogue.
SHORTLIST = 150
# The best of them are given. The rest are ranked again with the next candidates, which may be better.
TAKEN = 50


def search_by_text(
    snapshot: Snapshot, query: Query, options: SearchOptions, examples: Examples, text: TextSwitch
) -> tuple[list[Result], Coverage]:
    """Among the frames that the pass has reached, and how many those are."""
    text.require_on()
    if options.mode != "auto":
        raise BadOption("`mode` is for a picture alone. Leave it out with `text`.")
    index, frames = snapshot.piece(TEXT), snapshot.mask(options.filters.within or EVERYTHING)
    assert index is not None
    done = np.count_nonzero(frames[: index.last_frame_id + 1])
    coverage = Coverage(done=int(done), total=int(np.count_nonzero(frames)))
    if not done:
        return [], coverage
    model = text.knowledge().model
    encode = cache(timed("sentence")(model.sentence))
    liked, unliked = (
        [_windows_of(it, text) for it in each] for each in (examples.liked(query), examples.unlike)
    )
    wanted, unwanted = split_exclusions(options.text or "")

    def ranker_for(words: str) -> Ranker:
        return partial(_best_of, snapshot, SentenceQuery.of(encode, words, unwanted, liked, unliked))

    weighs_words = options.with_words and not liked
    ranker = weighed(snapshot, wanted, ranker_for, model.knows) if weighs_words else ranker_for(wanted)
    return examples.page(snapshot, query, options, ranker), coverage


def _windows_of(example: Query, text: TextSwitch) -> Floats:
    """The (F, 10, 768) windows of its frames."""
    each = (probe.windows() for probe in example.probes)
    return np.array([text.own_windows(example.own_frame_id) if it is None else it for it in each])


def _best_of(snapshot: Snapshot, query: SentenceQuery, allowed: Mask) -> list[Match]:
    lookups, indexes = query.lookups(), filter(None, (snapshot.piece(TEXT), snapshot.piece(WINDOWS)))
    count = max(SHORTLIST // len(lookups), TAKEN)
    candidates = [
        index.shortlist(vector, allowed, count, READ_FOR_A_SENTENCE // len(lookups)).frame_ids
        for index in indexes
        for vector in lookups
    ]
    frame_ids, pictures = _stored_windows(snapshot, np.unique(np.concatenate(candidates)))
    totals = query.log_odds(snapshot.catalogue.preset.tuning["sentences"], pictures)
    best = largest(totals, TAKEN)
    ranked = zip(
        frame_ids[best].tolist(), probability(totals[best]).tolist(), totals[best].tolist(), strict=True
    )
    return [Match(frame_id, score, None, None, total) for frame_id, score, total in ranked]


def _stored_windows(snapshot: Snapshot, frame_ids: Ints) -> tuple[Ints, Floats]:
    """The (N,) frames that have vectors, and (N, 10, 768) windows. Until a frame has those, its whole stands in."""
    with_windows, windows = store.read_windows(snapshot.catalogue, frame_ids)
    others, wholes = store.read(snapshot.catalogue, frame_ids[~among(frame_ids, with_windows)])
    repeated = np.repeat(wholes[:, None], len(STORED), axis=1)
    return np.concatenate([with_windows, others]), np.concatenate([windows, repeated])
