"""Checking the frames that are new since last time, each against the few earlier ones that share its keys."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from indexer.duplicates.key_file import KeyFile
from indexer.progress import Progress
from indexer.store import contents, stills
from indexer.store.catalogue import Catalogue
from indexer.store.copy_search import CopySearch, Link
from models.matching.copies import Thumbnail, copied_share
from models.matching.copy_keys import FILED_POINTS, layout_keys, point_keys

# The frames sharing most keys that are compared. More finds a copy among more of its look-alikes.
CANDIDATES = 6
# The comparisons that one frame may cost. A picture with more copies than this may get several groups.
MOST_COMPARED = 32
# Shots of a still scene differ in bytes by less than this share. Wider misses more copies saved again.
SAME_BYTES = 0.05
# Work lost to a kill is at most this old.
COMMIT_EVERY_S = 1.0
# Frames whose keys are looked up together. More is quicker, and overruns a deadline by more.
BATCH = 64


@dataclass(frozen=True)
class Still:
    frame_id: int
    content: str
    pixels: int
    size: int
    thumbnail: Thumbnail

    def link(self, other: "Still") -> Link | None:
        share = None if self._could_be_next_shot(other) else copied_share(self.thumbnail, other.thumbnail)
        if share is None:
            return None
        if (1, self.pixels, self.size, other.frame_id) > (share, other.pixels, other.size, self.frame_id):
            return Link(self.content, other.content, share)
        return Link(other.content, self.content, 1 / share)

    def _could_be_next_shot(self, other: "Still") -> bool:
        """One camera or scanner gives files of one size, which may differ by less than a thumbnail shows."""
        alike = self.pixels == other.pixels and math.isclose(self.size, other.size, rel_tol=SAME_BYTES)
        return alike and not np.array_equal(self.thumbnail.pixels, other.thumbnail.pixels)


def last_checked(catalogue: Catalogue, search: CopySearch) -> int:
    """Zero where the catalogue has been put back from a backup, and so uses frame ids a second time."""
    frame_id, content = search.reached()
    newest, now = contents.last_frame_id(catalogue), stills.content_of(catalogue, frame_id)
    return frame_id if frame_id <= newest and now in (None, content) else 0


def check_new_frames(catalogue: Catalogue, search: CopySearch, deadline: float, progress: Progress) -> None:
    """At least one batch, and then until `deadline` on the monotonic clock. One caller at a time."""
    frame_id, done = last_checked(catalogue, search), 0
    total, committed_at = stills.count_frames(catalogue, after=frame_id), time.monotonic()
    keys = KeyFile(search.directory, search.key_files() if frame_id else [])
    batch = stills.frames_after(catalogue, frame_id, BATCH)
    while batch:
        new = [still for frame_id, _ in batch if (still := _still(catalogue, frame_id))]
        candidates = _file_and_look_up(keys, new) if new else {}
        for still in new:
            _compare(catalogue, search, still, candidates.get(still.frame_id, []))

        (frame_id, content), done, now = batch[-1], done + len(batch), time.monotonic()
        batch = stills.frames_after(catalogue, frame_id, BATCH) if now < deadline else []
        if not batch or now - committed_at >= COMMIT_EVERY_S:
            search.commit(frame_id, content, keys.save())
            keys.prune()
            committed_at = time.monotonic()
            progress("Looking for copies", done, max(done, total))


def _file_and_look_up(key_file: KeyFile, stills: list[Still]) -> dict[int, list[int]]:
    """By frame, the earlier ones that share most keys with it.

    A rare keypoint's key is one vote and a layout's two. A common key is worth less, and one vote is chance.
    """
    filed, sought, worths = [], [], []
    for still in stills:
        points, layout = point_keys(still.thumbnail), layout_keys(still.thumbnail)
        filed.append(np.unique(np.append(points[:FILED_POINTS], layout)))
        sought.append(np.append(np.unique(points), layout))
        worths.append(np.repeat([1, 2], [len(sought[-1]) - len(layout), len(layout)]))
    frame_ids = np.array([still.frame_id for still in stills])
    key_file.add(np.concatenate(filed), np.repeat(frame_ids, [len(it) for it in filed]))

    seekers = np.repeat(np.arange(len(stills)), [len(it) for it in sought])
    positions, found = key_file.earlier(np.concatenate(sought), frame_ids[seekers])
    pairs, pair_of = np.unique(found * len(stills) + seekers[positions], return_inverse=True)
    votes = np.bincount(
        pair_of, np.concatenate(worths)[positions] / np.sqrt(np.bincount(positions))[positions]
    )
    candidates = defaultdict(list)
    for pair in pairs[votes > 1][np.argsort(-votes[votes > 1], kind="stable")].tolist():
        other, seeker = divmod(pair, len(stills))
        candidates[stills[seeker].frame_id].append(other)
    return {frame_id: others[:CANDIDATES] for frame_id, others in candidates.items()}


def _compare(catalogue: Catalogue, search: CopySearch, still: Still, queue: list[int]) -> None:
    for frame_id in queue:
        other = _still(catalogue, frame_id)
        if other and (link := still.link(other)):
            # A copy's copies are likely to be copies too, but none is taken on trust.
            for content in search.linked_to(other.content, MOST_COMPARED):
                further = stills.frame_id_of(catalogue, content)
                if further and further not in (still.frame_id, *queue) and len(queue) < MOST_COMPARED:
                    queue.append(further)
            search.add(link)


def _still(catalogue: Catalogue, frame_id: int) -> Still | None:
    with catalogue.reading():
        if not (found := stills.still(catalogue, frame_id)):
            return None
        keypoints = contents.keypoints(catalogue, np.array([frame_id]))[frame_id]
        thumbnail = contents.thumbnail(catalogue, frame_id) or b""
    content, pixels, size = found
    return Still(frame_id, content, pixels, size, Thumbnail.of(thumbnail, keypoints))
