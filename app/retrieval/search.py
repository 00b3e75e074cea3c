"""Search: from rankings of frames to a page of images."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import islice
from operator import itemgetter

import numpy as np

from app.retrieval.query import Probe, Query
from app.retrieval.ranking import Ranking, as_compared, rank, rank_by_class
from app.retrieval.recipes import Recipe, search_recipe
from app.retrieval.regions import region_text
from app.schemas import Mode, Result
from indexer.catalogue import records
from indexer.catalogue.records import Record
from indexer.errors import Conflict
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.indexes.snapshot import Snapshot
from models.arrays import Floats, Ints, Mask
from models.matching.verification import Geometry

NO_LABELS = (
    "No image has a label. Put images in folders named after their class, or give a manifest a label column."
)
# Results are settled and read so many at a time: a default page, and a few to spare.
BATCH = 24
# Its neighbours may lift a result above one that scores this much more. At 0, scores would only fall.
MOST_OVERTAKEN = 0.25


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


@dataclass(frozen=True)
class Match:
    """A frame, with the probe that it matched best, unless a sentence found it, and if verified, how."""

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


# Some frames' ids, and their matches in batches, best first.
Pool = tuple[list[int], Iterable[list[Match]]]


def search(snapshot: Snapshot, query: Query, options: SearchOptions) -> list[Result]:
    if options.mode == "category" and not filtered.any_match(snapshot.catalogue, Filters(labelled=True)):
        raise Conflict(NO_LABELS)

    def pool(allowed: Mask) -> Pool:
        rankings = [_ranking(snapshot, probe, allowed, options) for probe in query.probes]
        frame_ids = [frame_id for ranking in rankings for frame_id in ranking.frame_ids.tolist()]
        return frame_ids, _settled_batches(query.probes, rankings)

    return page_of(snapshot, query, options, pool)


def page_of(
    snapshot: Snapshot, query: Query, options: SearchOptions, pool: Callable[[Mask], Pool]
) -> list[Result]:
    """`pool` ranks the best of the frames that are still allowed."""
    found = _in_order(snapshot, query, options, pool)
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
    """Each frame once, with the probe that gave it the best score, in the order that results take."""
    return list(_best_first(probes, rankings))


def rescored(snapshot: Snapshot, matches: list[Match]) -> list[Match]:
    """Matches that another recipe has found, as a search would show them."""
    probes = list({id(match.probe): match.probe for match in matches if match.probe}.values())
    return best_matches(
        probes, [as_compared(snapshot, probe, _frames_of(probe, matches)) for probe in probes]
    )


def _best_first(probes: list[Probe], rankings: list[Ranking]) -> Iterator[Match]:
    """A page needs few of a pool's matches, so each is made only once it is wanted."""
    best: dict[int, tuple[float, float, int, Probe, Ranking]] = {}
    for probe, ranking in zip(probes, rankings, strict=True):
        each = zip(ranking.frame_ids.tolist(), ranking.scores.tolist(), ranking.totals.tolist(), strict=True)
        for frame_id, score, total in each:
            if frame_id not in best or score > best[frame_id][0]:
                best[frame_id] = score, total, frame_id, probe, ranking
    by_score = sorted(best.values(), key=itemgetter(0), reverse=True)
    scores, totals = [it[0] for it in by_score], [it[1] for it in by_score]
    for position in _nearly_by_score(scores, totals):
        score, total, frame_id, probe, ranking = by_score[position]
        yield Match(frame_id, score, probe, ranking.verified.get(frame_id), total)


def _nearly_by_score(scores: list[float], totals: list[float]) -> Iterator[int]:
    """Positions among falling scores: always the best total of those that score nearly as much as any left."""
    eligible: list[tuple[float, int]] = []
    taken, best_left, admitted = set[int](), 0, 0
    while best_left < len(scores):
        while admitted < len(scores) and scores[admitted] >= scores[best_left] - MOST_OVERTAKEN:
            heappush(eligible, (-totals[admitted], admitted))
            admitted += 1
        _, position = heappop(eligible)
        yield position
        taken.add(position)
        while best_left in taken:
            best_left += 1


def _settled_batches(probes: list[Probe], rankings: list[Ranking]) -> Iterator[list[Match]]:
    pools, matches = [ranking.pool for ranking in rankings if ranking.pool], _best_first(probes, rankings)
    while batch := list(islice(matches, BATCH)):
        if pools:
            each = zip(probes, pools, strict=True)
            batch = best_matches(probes, [pool.settled(_frames_of(probe, batch)) for probe, pool in each])
        yield batch


def _frames_of(probe: Probe, matches: list[Match]) -> Ints:
    return np.array([match.frame_id for match in matches if match.probe is probe], np.int64)


def _in_order(
    snapshot: Snapshot, query: Query, options: SearchOptions, pool: Callable[[Mask], Pool]
) -> Iterator[tuple[Match, Record]]:
    """Every image, or the best of every group, a pool at a time.

    Neither pools nor batches depend on how many results are wanted, so pages never overlap. They end with the
    first batch in which nothing scores enough.
    """
    seen_files: set[int | str] = set()
    seen_groups: set[str] = set()
    allowed = snapshot.mask(options.filters)
    while (ranked := pool(allowed))[0]:
        spent, batches = ranked
        for batch in batches:
            good = {it.frame_id: it for it in batch if round(it.score, 6) >= options.min_score}
            if not good:
                return
            for record in filtered.by_frame_ids(snapshot.catalogue, list(good), options.filters):
                group = record.group(options.group_by) if options.group_by else None
                file = record.content if options.fold_copies else record.id
                if record.id != query.own_id and file not in seen_files and group not in seen_groups:
                    seen_files.add(file)
                    if group is not None:
                        seen_groups.add(group)
                    yield good[record.frame_id], record

        allowed = allowed.copy()
        allowed[spent + records.sibling_frame_ids(snapshot.catalogue, spent)] = False
        if options.group_by and seen_groups:
            outside = options.group_by, tuple(sorted(seen_groups))
            allowed &= snapshot.mask(replace(options.filters, outside_groups=outside))


def _ranking(snapshot: Snapshot, probe: Probe, allowed: Mask, options: SearchOptions) -> Ranking:
    classes = snapshot.classes
    if options.mode == "category" and classes and classes.has_class_for(probe.appearance().features):
        return rank_by_class(snapshot, probe, allowed)
    # Without S3R, or among labels that pictures cannot tell apart, looks are the best guide to a picture's kind.
    return rank(snapshot, probe, allowed, options.recipe or search_recipe(snapshot, options.mode))
