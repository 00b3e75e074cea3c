"""Search: from rankings of frames to a page of images."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

import numpy as np

from app.retrieval.query import Probe, Query
from app.retrieval.ranking import RECIPES, Ranking, Recipe, rank, rank_by_class
from app.schemas import Mode, Result
from indexer.errors import Conflict
from indexer.indexes.snapshot import Snapshot
from indexer.store import records
from indexer.store.records import EVERYTHING, Filters, Record
from models.arrays import Mask
from models.matching.verification import Geometry

NO_LABELS = (
    "No image has a label. Put images in folders named after their class, or give a manifest a label column."
)


@dataclass(frozen=True)
class SearchOptions:
    k: int = 20
    offset: int = 0
    mode: Mode = "auto"
    min_score: float = 0
    group_by: str | None = None
    filters: Filters = EVERYTHING
    recipe: Recipe | None = None
    """In place of the mode's own, to measure what a stage is worth."""


@dataclass(frozen=True)
class Match:
    """A frame, with the probe that it matched best and, if verified, how."""

    frame_id: int
    score: float
    probe: Probe
    geometry: Geometry | None

    def result(self, record: Record) -> Result:
        outline = None
        if self.geometry:
            size = np.array([record.width, record.height])
            _, corners = self.geometry.outline(self.probe.extent, size / size.max())
            outline = (corners * size.max()).round(1).tolist()
        return Result.of(record, score=round(self.score, 6), verified=bool(outline), outline=outline)


def search(snapshot: Snapshot, query: Query, options: SearchOptions) -> list[Result]:
    if options.mode == "category" and not records.any_match(snapshot.catalogue, Filters(labelled=True)):
        raise Conflict(NO_LABELS)
    good = takewhile(
        lambda pair: round(pair[0].score, 6) >= options.min_score, _in_order(snapshot, query, options)
    )
    return [
        match.result(record) for match, record in islice(good, options.offset, options.offset + options.k)
    ]


def best_matches(probes: list[Probe], rankings: list[Ranking]) -> list[Match]:
    """Each frame once, best first, at the best score that any probe gave it."""
    matches = [
        Match(frame_id, score, probe, ranking.verified.get(frame_id))
        for probe, ranking in zip(probes, rankings, strict=True)
        for frame_id, score in zip(ranking.frame_ids.tolist(), ranking.scores.tolist(), strict=True)
    ]
    best: dict[int, Match] = {}
    for match in sorted(matches, key=lambda match: -match.score):
        best.setdefault(match.frame_id, match)
    return list(best.values())


def with_records(
    snapshot: Snapshot, matches: list[Match], filters: Filters
) -> Iterator[tuple[Match, Record]]:
    """The files behind each match, read only as far as they are wanted."""
    for start in range(0, len(matches), 24):
        by_frame = {match.frame_id: match for match in matches[start : start + 24]}
        for record in records.by_frame_ids(snapshot.catalogue, list(by_frame), filters):
            yield by_frame[record.frame_id], record


def _in_order(snapshot: Snapshot, query: Query, options: SearchOptions) -> Iterator[tuple[Match, Record]]:
    """Every image, or the best of every group, a pool at a time.

    The pools do not depend on how many results are wanted, so pages never overlap.
    """
    seen_files, seen_groups = {query.own_id}, set[str]()
    allowed, ceiling = snapshot.mask(options.filters), 1.0
    while matches := best_matches(query.probes, _rankings(snapshot, query, allowed, options)):
        for match, record in with_records(snapshot, matches, options.filters):
            group = record.group(options.group_by) if options.group_by else None
            if record.id not in seen_files and group not in seen_groups:
                seen_files.add(record.id)
                if group is not None:
                    seen_groups.add(group)
                ceiling = min(ceiling, match.score)
                yield replace(match, score=ceiling), record

        allowed = allowed.copy()
        spent = [match.frame_id for match in matches]
        allowed[spent + records.sibling_frame_ids(snapshot.catalogue, spent)] = False
        if options.group_by and seen_groups:
            outside = options.group_by, tuple(sorted(seen_groups))
            allowed &= snapshot.mask(replace(options.filters, outside_groups=outside))


def _rankings(snapshot: Snapshot, query: Query, allowed: Mask, options: SearchOptions) -> list[Ranking]:
    if options.mode == "category" and snapshot.classes:
        return [rank_by_class(snapshot, probe, allowed) for probe in query.probes]
    # Without S3R (one class, or too many) the embedding is the best guide to a picture's kind.
    recipe = options.recipe or RECIPES.get(options.mode, RECIPES["similar"])
    return [rank(snapshot, probe, allowed, recipe) for probe in query.probes]
