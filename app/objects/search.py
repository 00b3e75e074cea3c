"""A plain search that turns to a part of the query where the whole finds nothing sure."""

from dataclasses import replace

from app.objects.scene import Part, Scene, Thresholds
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions, search
from app.schemas import Result
from indexer.indexes.snapshot import Snapshot
from models.objects.boxes import Proposal, area

# The windows that may be searched. Each costs as much as the query itself.
MOST_WINDOWS = 2
# A box that covers more of the query would only repeat its search.
LARGEST_PART = 0.5


def search_with_parts(snapshot: Snapshot, query: Query, options: SearchOptions) -> list[Result]:
    """The whole query's results, merged by score with those of its best part if it has one."""
    results = search(snapshot, query, options)
    if not query.is_whole_photo or options.mode not in ("auto", "instance"):
        return results
    # Every page of one search must choose the same part.
    from_the_top = replace(options, k=1, offset=0, min_score=0)
    first = results if results and not options.offset else search(snapshot, query, from_the_top)
    scene = Scene(snapshot, query, options)
    part = best_part(scene, first[0].score, scene.thresholds) if first else None
    return search(snapshot, replace(query, probes=[*query.probes, part.probe]), options) if part else results


def best_part(scene: Scene, whole_score: float, thresholds: Thresholds) -> Part | None:
    """Windows come first, as they cost less to propose."""
    parts: list[Part] = []

    def best_score() -> float:
        return max([whole_score, *(it.score for it in parts)])

    if whole_score < thresholds.windows_under:
        for it in filter(is_small, scene.windows(MOST_WINDOWS)):
            if it.strength >= thresholds.least_strength and best_score() < thresholds.windows_under:
                parts.append(scene.part(it.box))
    if best_score() < thresholds.keypoints_under:
        parts += [scene.part(it.box) for it in filter(is_small, scene.printed(1))]

    score, odds_ratio = best_score(), thresholds.least_odds_ratio
    if score < thresholds.least_score or score * (1 - whole_score) <= odds_ratio * whole_score * (1 - score):
        return None
    return max(parts, key=lambda it: it.score)


def is_small(proposal: Proposal) -> bool:
    return bool(area(proposal.box) <= LARGEST_PART)
