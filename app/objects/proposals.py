"""The boxes of a query that are worth a search of their own."""

import numpy as np

from app.stages import timed
from indexer.catalogue import contents
from indexer.filters import store as filtered
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip import store as text_vectors
from indexer.passes.siglip.index import TextIndex
from models.arrays import Bytes, Floats, Mask, unit
from models.features.patches import Patches
from models.objects.boxes import Proposal, best_apart
from models.objects.objectness import BOXES, cohesion, window_contrasts
from models.objects.printed import FineKeypoints
from models.siglip.towers import PictureTokens

# Boxes that overlap more than this are taken for one thing.
MOST_IOU = 0.15
# What a window's likeness to a picture of the collection counts for, beside its cohesion.
LIKENESS_WEIGHT = 2
# So many windows are looked up in the index, for so many pictures each. Every window is then compared with those.
LOOKED_UP, PICTURES_A_WINDOW = 4, 4
# Of all the tiles' best hits by visual words, so many are checked by geometry, and two more for each box wanted.
HITS_A_TILE, CHECKED = 2, 10


@timed("windows")
def by_windows(
    patches: Patches | None, tokens: PictureTokens | None, index: TextIndex | None, allowed: Mask, count: int
) -> list[Proposal]:
    """Windows that stand apart from the scene, and look like a picture of the collection. Strongest first."""
    if patches is None and tokens is None:
        return []
    strengths = cohesion(patches) if patches else np.zeros(len(BOXES))
    if tokens and index:
        strengths = strengths + LIKENESS_WEIGHT * _likeness(tokens, index, allowed, strengths, count)
    return [Proposal(BOXES[it], float(strengths[it])) for it in best_apart(BOXES, strengths, count, MOST_IOU)]


@timed("fine_keypoints")
def by_keypoints(snapshot: Snapshot, pixels: Bytes, allowed: Mask, count: int) -> list[Proposal]:
    """Where the collection's pictures lie within this one, with their inliers as strengths. Strongest first."""
    fine = FineKeypoints.of(pixels)
    hits = []
    for centre in fine.tile_centres():
        found = snapshot.by_words(fine.around(centre), allowed, HITS_A_TILE)
        hits += [(score, int(it), centre) for it, score in zip(found.frame_ids, found.scores, strict=True)]
    hits = sorted(hits, key=lambda hit: -hit[0])[: CHECKED + 2 * count]
    frame_ids = [frame_id for _, frame_id, _ in hits]
    stored = contents.keypoints(snapshot.catalogue, np.array(frame_ids, np.int64))
    sizes = {
        it.frame_id: (it.width, it.height) for it in filtered.by_frame_ids(snapshot.catalogue, frame_ids)
    }
    proposals = [
        proposal
        for _, frame_id, centre in hits
        if frame_id in stored and frame_id in sizes  # it may just have been deleted
        if (proposal := fine.locate(stored[frame_id], sizes[frame_id], centre))
    ]
    boxes, strengths = np.array([it.box for it in proposals]), np.array([it.strength for it in proposals])
    return [proposals[it] for it in best_apart(boxes, strengths, count, MOST_IOU)]


def _likeness(
    tokens: PictureTokens, index: TextIndex, allowed: Mask, cohesions: Floats, count: int
) -> Floats:
    """For each window, how much more it resembles some picture of the collection than the other windows do."""
    contrasts = window_contrasts(tokens, index.mean)
    promise = cohesions + np.linalg.norm(contrasts, axis=1) / 2
    rows = best_apart(BOXES, promise, max(LOOKED_UP, count), MOST_IOU)
    near = [index.shortlist(contrasts[row], allowed, PICTURES_A_WINDOW).frame_ids for row in rows]
    _, vectors = text_vectors.read(index.catalogue, np.unique(np.concatenate(near)))
    best: Floats = (contrasts @ unit(vectors - index.mean).T).max(axis=1, initial=0)
    return best
