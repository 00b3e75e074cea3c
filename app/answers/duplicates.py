"""Groups of identical files, and of re-encoded, resized and cropped copies. No original is read or deleted."""

import math
import time
from contextlib import suppress
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from app.schemas import Image
from indexer.duplicates.checking import check_new_frames, last_checked
from indexer.duplicates.grouping import Shares, gather
from indexer.progress import Progress, no_progress
from indexer.store import records, stills
from indexer.store.collection import Collection
from indexer.store.copy_search import open_copy_search
from indexer.store.records import Record

Relation = Literal["original", "identical", "re-encoded", "resized", "cropped"]


class Duplicate(Image):
    relation: Relation = Field(description="To the first of its group.")


class DuplicateGroup(BaseModel):
    kind: Literal["identical", "copies"] = Field(description="`identical` if all have the same bytes.")
    images: list[Duplicate] = Field(description="Best first: most of the scene, most pixels, most bytes.")


class Duplicates(BaseModel):
    groups: list[DuplicateGroup]
    total: int = Field(description="All the groups found so far.")
    checked: int = Field(description="The frames that have been checked for copies.")
    frames: int
    complete: bool = Field(description="If false, ask again: each call checks more.")


def duplicates(
    collection: Collection,
    limit: int | None = None,
    offset: int = 0,
    budget_s: float | None = None,
    progress: Progress = no_progress,
) -> Duplicates:
    """A page of groups, after checking the frames that are new, for about `budget_s` seconds at most."""
    catalogue = collection.catalogue
    deadline = math.inf if budget_s is None else time.monotonic() + budget_s
    turn = FileLock(collection.root / ".duplicates.lock", timeout=-1 if budget_s is None else budget_s)
    with open_copy_search(collection.root) as search:
        with suppress(Timeout), turn:  # if another caller keeps it, that one is doing the same work
            check_new_frames(catalogue, search, deadline, progress)
        reached, links = last_checked(catalogue, search), search.links()

    with catalogue.reading():
        frames, waiting = stills.count_frames(catalogue), stills.count_frames(catalogue, after=reached)
        suspects = stills.suspects(catalogue, (it for link in links for it in (link.better, link.lesser)))
        groups = [
            group for group in gather(list(suspects), links) if sum(suspects[it][1] for it in group) > 1
        ]
        page = [
            _described(records.by_frame_ids(catalogue, [suspects[it][0] for it in group]), group)
            for group in groups[offset:][:limit]
        ]
    return Duplicates(
        groups=page, total=len(groups), checked=frames - waiting, frames=frames, complete=not waiting
    )


def _described(files: list[Record], shares: Shares) -> DuplicateGroup:
    return DuplicateGroup(
        kind="copies" if len(shares) > 1 else "identical",
        images=[Duplicate.of(it, relation=_relation(it, files[0], shares[it.content])) for it in files],
    )


def _relation(file: Record, best: Record, share: float) -> Relation:
    if file.content == best.content:
        return "original" if file is best else "identical"
    if share < 1:
        return "cropped"
    return "re-encoded" if (file.width, file.height) == (best.width, best.height) else "resized"
