"""Each thing in a picture that the collection knows, with its box and its results."""

from dataclasses import replace

from app.objects.scene import Part, Scene
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions, search
from app.schemas import FoundObject, Objects
from indexer.indexes.snapshot import Snapshot
from indexer.media import Unsupported
from models.objects.boxes import WHOLE_BOX, area, containment, iou

# The boxes that each method may propose. Each costs a search, but only true matches propose a printed thing.
MOST_PRINTED, MOST_WINDOWS = 12, 6
# Two boxes are one thing if they overlap so much, or if one lies so far within the other and they find the same.
SAME_FROM_IOU = 0.4
NESTED_FROM = 0.2


def list_objects(snapshot: Snapshot, query: Query, options: SearchOptions) -> Objects:
    """Surest first. Of a file with several pages, the first is looked at."""
    if query.is_video:
        raise Unsupported("Objects are found in photos, and this file is a video.")
    query = replace(query, probes=query.probes[:1])
    scene = Scene(snapshot, query, options)
    listed_from = max(scene.thresholds.listed_from, options.min_score)

    # Keypoints give the truest boxes, so theirs are kept first.
    parts = [scene.part(it.box) for it in scene.printed(MOST_PRINTED)]
    parts = [it for it in parts if it.score >= listed_from]
    boxes = [it.box for it in scene.windows(MOST_WINDOWS)]
    others = [scene.part(box) for box in boxes if all(iou(box, it.box) < SAME_FROM_IOU for it in parts)]
    parts += sorted([*others, scene.part(WHOLE_BOX)], key=lambda it: -it.score)

    things: list[Part] = []
    for part in parts:
        if part.score >= listed_from and not any(_are_one(part, it, listed_from) for it in things):
            things.append(part)
    return Objects(
        objects=[
            FoundObject(
                region=it.region, results=search(snapshot, replace(query, probes=[it.probe]), options)
            )
            for it in sorted(things, key=lambda it: -it.score)
        ]
    )


def _are_one(a: Part, b: Part, listed_from: float) -> bool:
    if iou(a.box, b.box) >= SAME_FROM_IOU:
        return True
    # A box round three products finds them all, so it is the smaller box's results that tell them apart.
    smaller, larger = sorted((a, b), key=lambda it: float(area(it.box)))
    known = {it.id for it in smaller.results if it.score >= listed_from}
    return bool(containment(a.box, b.box) >= NESTED_FROM) and larger.results[0].id in known
