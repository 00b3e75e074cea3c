"""The search for copies, in two stages: new frames give candidate pairs, and their originals settle each pair."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.originals import path_of
from indexer.duplicates import store
from indexer.duplicates.key_file import KeyFile
from indexer.duplicates.originals import OutOfReach, on_disk, open_original
from indexer.duplicates.pair_store import CopySearch
from indexer.duplicates.store import IndexedFile
from indexer.progress import Progress
from models.duplicates.copies import Original, compare
from models.duplicates.copy_keys import FILED_POINTS, point_keys, spectrum_keys
from models.duplicates.likeness import Likeness
from models.duplicates.placement import Placement
from models.duplicates.thumbnails import Thumbnail, place

# The frames sharing most keys that are compared. More finds a copy among more of its look-alikes.
CANDIDATES = 6
# Work lost to a kill is at most this old.
COMMIT_EVERY_S = 1.0
# Frames whose keys are looked up together. More is quicker, and overruns a deadline by more.
BATCH = 64
# The pairs that one picture may be in through its copies' copies. One with more may get several groups.
MOST_COMPARED = 32
# Originals that stay decoded, at up to 64 MB each, since neighbouring pairs share them.
KEPT_OPEN = 4
# A video and its copy are sampled at nearly the same times: their last samples lie within so many seconds,
# and the means of their frames' features have at least this cosine.
LAST_SAMPLES_WITHIN_S, LEAST_VIDEO_COSINE = 6, 0.8


@dataclass(frozen=True)
class Still:
    """An image of one frame. `size` is in bytes."""

    frame_id: int
    content: str
    width: int
    height: int
    size: int
    thumbnail: Thumbnail


def last_checked(catalogue: Catalogue, search: CopySearch) -> int:
    """The id of the last frame that was checked. Zero after a restore, which gives out frame ids a second time."""
    frame_id, content = search.reached()
    newest, now = contents.last_frame_id(catalogue), store.content_of(catalogue, frame_id)
    return frame_id if frame_id <= newest and now in (None, content) else 0


def check_new_frames(catalogue: Catalogue, search: CopySearch, deadline: float, progress: Progress) -> None:
    """Find candidate pairs for at least one batch, and then until the monotonic `deadline`. One caller at a time."""
    frame_id, done = last_checked(catalogue, search), 0
    total, committed_at = store.count_frames(catalogue, after=frame_id), time.monotonic()
    keys = KeyFile(search.directory, search.key_files() if frame_id else [])
    if not frame_id:
        search.forget_videos()  # their features may be another model's
    batch = store.frames_after(catalogue, frame_id, BATCH)
    while batch:
        new = [still for frame_id, _ in batch if (still := read_still(catalogue, frame_id))]
        candidates = _file_and_look_up(keys, new) if new else {}
        for still in new:
            for candidate in candidates.get(still.frame_id, []):
                other = read_still(catalogue, candidate)
                if other and place(other.thumbnail, still.thumbnail):
                    search.add_pair(other.content, still.content)
        for content in dict.fromkeys(content for _, content in batch):
            _pair_video(catalogue, search, content)

        (frame_id, content), done, now = batch[-1], done + len(batch), time.monotonic()
        batch = store.frames_after(catalogue, frame_id, BATCH) if now < deadline else []
        if not batch or now - committed_at >= COMMIT_EVERY_S:
            search.reach(frame_id, content, keys.save())
            search.commit()
            keys.prune()
            committed_at = time.monotonic()
            progress("Looking for copies", done, max(done, total))


def _pair_video(catalogue: Catalogue, search: CopySearch, content: str) -> None:
    """Keys would miss a video's copy, whose samples fall on other frames. Its mean features do not."""
    times = store.video_frames(catalogue, content)
    if not times or not len(features := contents.features(catalogue, np.array(list(times)))[1]):
        return
    mean, last_s = features.mean(axis=0), max(times.values())
    mean /= np.linalg.norm(mean) + 1e-9
    others = search.videos_near(last_s, LAST_SAMPLES_WITHIN_S)
    others.pop(content, None)
    cosines = {other: float(np.frombuffer(it, "<f2") @ mean) for other, it in others.items()}
    for other in sorted(cosines, key=cosines.__getitem__, reverse=True)[:CANDIDATES]:
        if cosines[other] >= LEAST_VIDEO_COSINE:
            search.add_pair(other, content)
    search.add_video(content, last_s, mean.astype("<f2").tobytes())


def _file_and_look_up(key_file: KeyFile, stills: list[Still]) -> dict[int, list[int]]:
    """By frame, the earlier ones that share most keys with it.

    A rare keypoint's key is one vote and a spectrum's two. A common key is worth less, and one vote is chance.
    """
    filed, sought, weights = [], [], []
    for still in stills:
        points, spectral = point_keys(still.thumbnail), spectrum_keys(still.thumbnail)
        filed.append(np.unique(np.append(points[:FILED_POINTS], spectral[0])))
        spectral = np.unique(spectral)
        sought.append(np.append(np.unique(points), spectral))
        weights.append(np.repeat([1, 2], [len(sought[-1]) - len(spectral), len(spectral)]))
    frame_ids = np.array([still.frame_id for still in stills])
    key_file.add(np.concatenate(filed), np.repeat(frame_ids, [len(it) for it in filed]))

    owners = np.repeat(np.arange(len(stills)), [len(it) for it in sought])
    positions, found = key_file.earlier(np.concatenate(sought), frame_ids[owners])
    pairs, pair_of = np.unique(found * len(stills) + owners[positions], return_inverse=True)
    votes = np.bincount(
        pair_of, np.concatenate(weights)[positions] / np.sqrt(np.bincount(positions))[positions]
    )
    candidates = defaultdict(list)
    for pair in pairs[votes > 1][np.argsort(-votes[votes > 1], kind="stable")].tolist():
        other, owner = divmod(pair, len(stills))
        candidates[stills[owner].frame_id].append(other)
    return {frame_id: others[:CANDIDATES] for frame_id, others in candidates.items()}


def read_still(catalogue: Catalogue, frame_id: int | None) -> Still | None:
    with catalogue.reading():
        if frame_id is None or not (found := store.still(catalogue, frame_id)):
            return None
        thumbnail = read_thumbnail(catalogue, frame_id)
    return Still(frame_id, *found, thumbnail) if thumbnail else None


def read_thumbnail(catalogue: Catalogue, frame_id: int | None) -> Thumbnail | None:
    """None if the frame has been deleted."""
    if frame_id is None or not (jpeg := contents.thumbnail(catalogue, frame_id)):
        return None
    keypoints = contents.keypoints(catalogue, np.array([frame_id])).get(frame_id)
    return None if keypoints is None else Thumbnail.of(jpeg, keypoints)


def confirm_pairs(collection: Collection, search: CopySearch, deadline: float, progress: Progress) -> bool:
    """Compare at least one pair, and go on until `deadline`. Returns whether all that can be read are settled."""
    comparer, done, committed_at = _Comparer(collection), 0, time.monotonic()
    pair = search.next_unsettled(0)
    while pair and (not done or time.monotonic() < deadline):
        number, first, second = pair
        try:
            likeness = comparer.likeness(first, second)
        except OutOfReach:
            pass  # it waits for a later call
        else:
            done += 1
            search.settle(number, likeness)
            if likeness:
                _pair_their_copies(search, first, second)
        pair = search.next_unsettled(number)
        if time.monotonic() - committed_at >= COMMIT_EVERY_S:
            search.commit()
            committed_at = time.monotonic()
            progress("Comparing originals", done, done + search.count_unsettled())
    search.commit()
    return pair is None


def _pair_their_copies(search: CopySearch, first: str, second: str) -> None:
    """A copy's copies are likely to be copies too, but none is taken on trust."""
    for one, other in ((first, second), (second, first)):
        further = [
            content for content, change in search.changes_of(other).items() if change and content != one
        ]
        for content in further[: max(0, MOST_COMPARED - search.count_pairs(one))]:
            search.add_pair(one, content)


class _Comparer:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._original = lru_cache(KEPT_OPEN)(self._open)

    def likeness(self, *contents: str) -> Likeness | None:
        catalogue = self._collection.catalogue
        if not all(files := [self._files(it) for it in contents]):
            raise OutOfReach
        if store.video_frames(catalogue, contents[0]):
            from indexer.duplicates.videos import compare_videos  # which loads FFmpeg

            try:
                return compare_videos(*(path_of(self._collection, it[0]) for it in files))
            except OSError as error:
                raise OutOfReach from error
        a, b = (read_still(catalogue, store.frame_id_of(catalogue, it)) for it in contents)
        if not a or not b:
            raise OutOfReach
        if placement := place(a.thumbnail, b.thumbnail):
            return self._compare(a, b, placement)
        # Keypoints match a little differently the other way round.
        placement = place(b.thumbnail, a.thumbnail)
        found = self._compare(b, a, placement) if placement else None
        return found and found.swapped()

    def _compare(self, a: Still, b: Still, placement: Placement) -> Likeness | None:
        first, second = (self._original(it.content, it.width, it.height) for it in (a, b))
        return compare(first, second, placement) if first and second else None

    def _files(self, content: str) -> list[IndexedFile]:
        files = store.files_with(self._collection.catalogue, [content], with_trash=True)
        return on_disk(self._collection, files)

    def _open(self, content: str, width: int, height: int) -> Original | None:
        for file in self._files(content):
            with suppress(OutOfReach):
                return open_original(path_of(self._collection, file), content, width, height)
        raise OutOfReach
