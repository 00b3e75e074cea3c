"""Checking the frames that are new since last time, each against the thumbnails of those that share its keys."""

import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.duplicates import store as stills
from indexer.duplicates.key_file import KeyFile
from indexer.duplicates.pair_store import CopySearch
from indexer.progress import Progress
from models.duplicates.copy_keys import FILED_POINTS, layout_keys, point_keys
from models.duplicates.thumbnails import Thumbnail, place

# The frames sharing most keys that are compared. More finds a copy among more of its look-alikes.
CANDIDATES = 6
# Work lost to a kill is at most this old.
COMMIT_EVERY_S = 1.0
# Frames whose keys are looked up together. More is quicker, and overruns a deadline by more.
BATCH = 64


@dataclass(frozen=True)
class Still:
    frame_id: int
    content: str
    width: int
    height: int
    size: int
    thumbnail: Thumbnail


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
        new = [still for frame_id, _ in batch if (still := read_still(catalogue, frame_id))]
        candidates = _file_and_look_up(keys, new) if new else {}
        for still in new:
            for candidate in candidates.get(still.frame_id, []):
                other = read_still(catalogue, candidate)
                if other and place(other.thumbnail, still.thumbnail):
                    search.suspect(other.content, still.content)

        (frame_id, content), done, now = batch[-1], done + len(batch), time.monotonic()
        batch = stills.frames_after(catalogue, frame_id, BATCH) if now < deadline else []
        if not batch or now - committed_at >= COMMIT_EVERY_S:
            search.reach(frame_id, content, keys.save())
            search.commit()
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
        filed.append(np.unique(np.append(points[:FILED_POINTS], layout[0])))
        layout = np.unique(layout)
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


def read_still(catalogue: Catalogue, frame_id: int | None) -> Still | None:
    with catalogue.reading():
        if frame_id is None or not (found := stills.still(catalogue, frame_id)):
            return None
        thumbnail = read_thumbnail(catalogue, frame_id)
    return Still(frame_id, *found, thumbnail) if thumbnail else None


def read_thumbnail(catalogue: Catalogue, frame_id: int | None) -> Thumbnail | None:
    """None if the frame has been deleted."""
    if frame_id is None or not (jpeg := contents.thumbnail(catalogue, frame_id)):
        return None
    keypoints = contents.keypoints(catalogue, np.array([frame_id])).get(frame_id)
    return None if keypoints is None else Thumbnail.of(jpeg, keypoints)
