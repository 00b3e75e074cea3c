"""One search from several pictures: results are like some of them, and unlike others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.retrieval.query import Query
from app.retrieval.ranking import rank
from app.retrieval.recipes import search_recipe
from app.retrieval.search import TAKEN_FROM_POOL, Match, SearchOptions, best_matches, page_of
from app.schemas import Result
from indexer.catalogue import records
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Mask, largest
from models.matching.evidence import probability
from models.matching.examples import against, combined


@dataclass(frozen=True)
class Examples:
    """The pictures that a search has beside its query. Those of the collection are left out of the results."""

    like: Sequence[Query] = ()
    unlike: Sequence[Query] = ()

    def __bool__(self) -> bool:
        return bool(self.like or self.unlike)

    def liked(self, query: Query) -> list[Query]:
        """With the query itself, unless that is a sentence alone."""
        return [it for it in (query, *self.like) if it.probes]

    def page(
        self,
        snapshot: Snapshot,
        query: Query,
        options: SearchOptions,
        best_of: Callable[[Mask], Iterable[Match]],
    ) -> list[Result]:
        """As `page_of`, without the examples and their copies."""
        if not self:
            return page_of(snapshot, query, options, best_of)
        own = [it.own_frame_id for it in (*self.like, *self.unlike)]
        others = np.ones(snapshot.last_frame_id + 1, bool)
        others[[it for it in records.sibling_frame_ids(snapshot.catalogue, own) if it < len(others)]] = False
        results = page_of(snapshot, query, options, lambda allowed: best_of(allowed & others))
        for result in results if self.like else ():
            result.query_region = None  # it would not say which picture it is a part of
        return results


NO_EXAMPLES = Examples()


def search_by_examples(
    snapshot: Snapshot, query: Query, options: SearchOptions, examples: Examples
) -> list[Result]:
    """Each example gets an ordinary search, and the results' log-odds are combined."""
    recipe = options.recipe or search_recipe(snapshot, options.mode)

    def matches_of(example: Query, allowed: Mask) -> dict[int, Match]:
        rankings = [rank(snapshot, probe, allowed, recipe) for probe in example.probes]
        return {it.frame_id: it for it in best_matches(example.probes, rankings)}

    return examples.page(
        snapshot, query, options, partial(_best_of, matches_of, examples.liked(query), examples.unlike)
    )


def _best_of(
    matches_of: Callable[[Query, Mask], dict[int, Match]],
    liked: Sequence[Query],
    unliked: Sequence[Query],
    allowed: Mask,
) -> list[Match]:
    """A result is shown as it matched its best example."""
    found = [matches_of(it, allowed) for it in liked]
    if not all(found):
        return []
    frame_ids = sorted(set[int]().union(*found))
    totals = _totals(found, frame_ids)
    joint = combined(totals)
    if unliked:
        joint = against(joint, _totals([matches_of(it, allowed) for it in unliked], frame_ids).max(axis=0))
    results = []
    for column in largest(joint, TAKEN_FROM_POOL).tolist():
        frame_id = frame_ids[column]
        best = max((it[frame_id] for it in found if frame_id in it), key=lambda it: it.total)
        results.append(replace(best, score=float(probability(joint[column])), total=float(joint[column])))
    return results


def _totals(found: list[dict[int, Match]], frame_ids: list[int]) -> Floats:
    """(examples, frames) log-odds. A frame that an example's search did not reach gets that search's lowest."""
    totals = np.empty((len(found), len(frame_ids)))
    for row, matches in zip(totals, found, strict=True):
        lowest = min((it.total for it in matches.values()), default=-np.inf)
        row[:] = [matches[it].total if it in matches else lowest for it in frame_ids]
    return totals
