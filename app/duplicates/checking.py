"""Checking the frames that are new since last time, each against the few earlier ones that share its keys."""

import io
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
from PIL import Image

from indexer import contents
from indexer.catalogue import Catalogue
from indexer.findings import Findings, Link
from indexer.progress import Progress
from models.copies import Sample, copied_share
from models.copy_keys import FILED_POINTS, layout_keys, point_keys

# The frames sharing most keys that are compared. More finds a copy among more of its look-alikes.
CANDIDATES = 6
# A keypoint's key is one vote, and a layout's is enough by itself. One vote would bring in many strangers.
FEWEST_VOTES = 2
# The comparisons that one frame may cost. A picture with more copies than this may get several groups.
MOST_COMPARED = 32
# Work lost to a kill is at most this old.
COMMIT_EVERY_S = 1.0

# Videos and documents of several pages are left out: one frame in common makes no copy.
_STILLS = """SELECT id, hash, width * height, size FROM frames CROSS JOIN contents ON hash = content
             WHERE kind = 'image' AND NOT EXISTS (SELECT 1 FROM frames WHERE content = hash AND position > 0)"""


@dataclass(frozen=True)
class Still:
    frame: int
    content: str
    pixels: int
    size: int
    sample: Sample

    def link(self, other: "Still") -> Link | None:
        share = copied_share(self.sample, other.sample)
        if share is None:
            return None
        if (1, self.pixels, self.size, other.frame) > (share, other.pixels, other.size, self.frame):
            return Link(self.content, other.content, share)
        return Link(other.content, self.content, 1 / share)


def last_checked(catalogue: Catalogue, findings: Findings) -> int:
    """Zero where the catalogue has been put back from a backup, and so uses frame ids a second time."""
    frame, content = findings.reached()
    newest = catalogue.value("SELECT seq FROM sqlite_sequence WHERE name = 'frames'") or 0
    now = catalogue.value("SELECT content FROM frames WHERE id = ?", [frame])
    return frame if frame <= newest and now in (None, content) else 0


def check_new_frames(catalogue: Catalogue, findings: Findings, deadline: float, progress: Progress) -> None:
    """At least one, and then until `deadline` on the monotonic clock. One caller at a time."""
    frame, done = last_checked(catalogue, findings), 0
    total = catalogue.value("SELECT count(*) FROM frames WHERE id > ?", [frame])
    following = "SELECT id, content FROM frames WHERE id > ? ORDER BY id LIMIT 256"
    while batch := catalogue.execute(following, [frame]).fetchall():
        pause = min(deadline, time.monotonic() + COMMIT_EVERY_S)
        for reached in batch:
            frame, done = reached[0], done + 1
            if still := _still(catalogue, frame):
                _check(catalogue, findings, still)
            if time.monotonic() >= pause:
                break
        findings.commit(*reached)
        progress("Looking for copies", done, max(done, total))
        if time.monotonic() >= deadline:
            return


def _check(catalogue: Catalogue, findings: Findings, still: Still) -> None:
    points, layout = point_keys(still.sample).tolist(), layout_keys(still.sample).tolist()
    votes = Counter[int]()
    for keys, worth in ((list(set(points)), 1), (layout, FEWEST_VOTES)):
        for frames in findings.filed_under(keys):
            for frame in frames:
                votes[frame] += worth
    del votes[still.frame]
    queue = [frame for frame, count in votes.most_common(CANDIDATES) if count >= FEWEST_VOTES]
    for frame in queue:
        other = _still(catalogue, frame)
        if other and (link := still.link(other)):
            # A copy's copies are likely to be copies too, but none is taken on trust.
            for content in findings.linked_to(other.content, MOST_COMPARED):
                further = catalogue.value("SELECT id FROM frames WHERE content = ?", [content])
                if further not in (None, still.frame, *queue) and len(queue) < MOST_COMPARED:
                    queue.append(further)
            findings.add(link)
    findings.file_under(points[:FILED_POINTS] + layout, still.frame)


def _still(catalogue: Catalogue, frame: int) -> Still | None:
    with catalogue.reading():
        rows = catalogue.execute(f"{_STILLS} AND id = ?", [frame]).fetchall()
        if not rows:
            return None
        keypoints = contents.keypoints(catalogue, np.array([frame]))[frame]
        thumbnail = Image.open(io.BytesIO(contents.thumbnail(catalogue, frame) or b""))
    thumbnail.draft("YCbCr", None)  # as JPEG stores it
    _, content, pixels, size = rows[0]
    return Still(frame, content, pixels, size, Sample(np.asarray(thumbnail), keypoints))
