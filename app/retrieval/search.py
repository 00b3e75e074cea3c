"""Search: from rankings of frames to a page of images."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from app.retrieval.query import Probe, Query
from app.retrieval.ranking import BATCH, Ranking, rank, rank_as_searched, rank_by_class
from app.retrieval.recipes import Recipe, search_recipe
from app.retrieval.regions import region_text
from app.schemas import Mode, Result
from indexer.catalogue import records
from indexer.catalogue.records import Record
from indexer.errors import Conflict
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Mask
from models.matching.neighbourhood import Neighbourhood
from models.matching.verification import Geometry

NO_LABELS = (
    "No image has a label. Put images in folders named after their class, or give a manifest a label column."
)
# The rest of a pool is ranked again with the next, whose best may be better than this one's worst.
TAKEN_FROM_POOL = 2 * BATCH


@dataclass(frozen=True)
class SearchOptions:
    k: int = 20
    offset: int = 0
    mode: Mode = "auto"
    min_score: float = 0
    group_by: str | None = None
    filters: Filters = EVERYTHING
    fold_copies: bool = False
    text: str | None = None
    recipe: Recipe | None = None
    """In place of the mode's own, to measure what a stage is worth."""
    with_words: bool = True
    """Whether a sentence may weigh the words in pictures, which are as private as the originals."""


@dataclass(frozen=True)
class Match:
    """A frame that was found. `probe` is None for a sentence's, and `geometry` is None unless it is verified."""

    frame_id: int
    score: float
    probe: Probe | None
    geometry: Geometry | None
    total: float
    """What it is ranked by."""
    window: Floats | None = None
    """The part of the frame that matches better than the whole: left, top, right and bottom, as fractions."""

    def result(self, record: Record) -> Result:
        size = record.width, record.height
        result = Result.of(record, score=round(self.score, 6), verified=False, outline=None)
        result.query_frame = self.probe.frame if self.probe else None
        if self.geometry and self.probe:
            in_query, corners = self.geometry.outline(self.probe.extent, np.divide(size, max(size)))
            result.verified = True
            result.outline = [(x, y) for x, y in (corners * max(size)).round(1).tolist()]
            result.region = region_text(result.outline, size)
            result.query_region = region_text(self.probe.to_pixels(in_query), self.probe.size)
        else:
            result.region = None if self.window is None else region_text(self.window * np.tile(size, 2), size)
            result.query_region = region_text(self.probe.box, self.probe.size) if self.probe else None
        return result


def search(snapshot: Snapshot, query: Query, options: SearchOptions) -> list[Result]:
    if options.mode == "category" and not filtered.any_match(snapshot.catalogue, Filters(labelled=True)):
        raise Conflict(NO_LABELS)
    neighbourhoods: dict[int, Neighbourhood] = {}

    def best_of(allowed: Mask) -> Iterator[Match]:
        each = []
        for number, probe in enumerate(query.probes):
            ranking = _ranking(snapshot, probe, allowed, options, neighbourhoods.get(number))
            if ranking.pool:
                neighbourhoods[number] = ranking.pool.neighbourhood
            each.append(_settled_matches(probe, ranking))
        return islice(_merged(each), TAKEN_FROM_POOL)

    return page_of(snapshot, query, options, best_of)


def page_of(
    snapshot: Snapshot, query: Query, options: SearchOptions, best_of: Callable[[Mask], Iterable[Match]]
) -> list[Result]:
    """`best_of` gives some of the best frames among those that are still allowed, best first."""
    found = _in_order(snapshot, query, options, best_of)
    page = list(islice(found, options.offset, options.offset + options.k))
    results = [match.result(record) for match, record in page]
    if options.fold_copies:
        twins = filtered.by_frame_ids(
            snapshot.catalogue, [match.frame_id for match, _ in page], options.filters
        )
        for result, (_, record) in zip(results, page, strict=True):
            others = (it.id for it in twins if it.content == record.content)
            result.copies = [it for it in others if it not in (record.id, query.own_id)]
    return results


def best_matches(probes: list[Probe], rankings: list[Ranking]) -> list[Match]:
    """Each frame once, with the probe that gave it the best score, best first."""
    return list(_merged([_matches(*pair) for pair in zip(probes, rankings, strict=True)]))


def rescored(snapshot: Snapshot, matches: list[Match]) -> list[Match]:
    """Matches that another recipe has found, as a search would show them."""
    probes = list({id(match.probe): match.probe for match in matches if match.probe}.values())
    frame_ids = (np.unique([it.frame_id for it in matches if it.probe is probe]) for probe in probes)
    return best_matches(
        probes, [rank_as_searched(snapshot, *it) for it in zip(probes, frame_ids, strict=True)]
    )


def _matches(probe: Probe, ranking: Ranking) -> Iterator[Match]:
    each = zip(ranking.frame_ids.tolist(), ranking.scores.tolist(), ranking.totals.tolist(), strict=True)
    for frame_id, score, total in each:
        yield Match(
            frame_id, score, probe, ranking.verified.get(frame_id), total, ranking.windows.get(frame_id)
        )


def _settled_matches(probe: Probe, ranking: Ranking) -> Iterator[Match]:
    """Best first. Each batch is measured in full only once it is wanted."""
    given = np.zeros(0, np.int64)
    while ranking.pool and len(ranking.frame_ids) > BATCH:
        yield from islice(_matches(probe, ranking), BATCH)
        given = np.append(given, ranking.frame_ids[:BATCH])
        ranking = ranking.pool.without(given)
    yield from _matches(probe, ranking)


def _merged(each: list[Iterator[Match]]) -> Iterator[Match]:
    seen = set()
    for match in heapq.merge(*each, key=lambda it: (it.score, it.total), reverse=True):
        if match.frame_id not in seen:
            seen.add(match.frame_id)
            yield match


def _in_order(
    snapshot: Snapshot, query: Query, options: SearchOptions, best_of: Callable[[Mask], Iterable[Match]]
) -> Iterator[tuple[Match, Record]]:
    """Every image, or the best of every group, a pool at a time, until one scores less than `min_score`.

    Neither pools nor batches depend on how many results are wanted, so pages never overlap. Scores never rise:
    a match that proves better than its estimate, and comes late, gets the score of the one before it.
    """
    seen_files: set[int | str] = set()
    seen_groups: set[str] = set()
    allowed, ceiling = snapshot.mask(options.filters), 1.0
    while True:
        matches, spent = iter(best_of(allowed)), list[int]()
        while batch := {it.frame_id: it for it in islice(matches, BATCH)}:
            spent += batch
            for record in filtered.by_frame_ids(snapshot.catalogue, list(batch), options.filters):
                match = batch[record.frame_id]
                ceiling = min(ceiling, match.score)
                if round(ceiling, 6) < options.min_score:
                    return
                group = record.group(options.group_by) if options.group_by else None
                file = record.content if options.fold_copies else record.id
                if record.id != query.own_id and file not in seen_files and group not in seen_groups:
                    seen_files.add(file)
                    if group is not None:
                        seen_groups.add(group)
                    yield replace(match, score=ceiling), record
        if not spent:
            return

        allowed = allowed.copy()
        allowed[spent + records.sibling_frame_ids(snapshot.catalogue, spent)] = False
        if options.group_by and seen_groups:
            outside = options.group_by, tuple(sorted(seen_groups))
            allowed &= snapshot.mask(replace(options.filters, outside_groups=outside))


def _ranking(
    snapshot: Snapshot,
    probe: Probe,
    allowed: Mask,
    options: SearchOptions,
    neighbourhood: Neighbourhood | None,
) -> Ranking:
    classes = snapshot.classes
    if options.mode == "category" and classes and classes.has_class_for(probe.appearance().features):
        return rank_by_class(snapshot, probe, allowed)
    # Without S3R, or among labels that pictures cannot tell apart, looks are the best guide to a picture's kind.
    return rank(
        snapshot, probe, allowed, options.recipe or search_recipe(snapshot, options.mode), neighbourhood
    )
