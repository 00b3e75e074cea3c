"""Groups of identical files, copies and edits, with the one to keep first. No file is changed."""

import math
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from app.schemas import Image
from indexer.catalogue import records
from indexer.catalogue.collection import Collection
from indexer.duplicates import choice_store
from indexer.duplicates import store as stills
from indexer.duplicates.checking import check_new_frames, last_checked
from indexer.duplicates.confirming import confirm_pairs
from indexer.duplicates.grouping import Group, Relation, gather, judge
from indexer.duplicates.pair_store import LOCK, Links, open_copy_search, workplace
from indexer.duplicates.presence import on_disk
from indexer.duplicates.store import Suspect
from indexer.duplicates.worth import Member
from indexer.progress import Progress, no_progress
from indexer.scanning.attachments import Attachments
from indexer.scanning.globs import compile_globs


class Duplicate(Image):
    relation: Relation = Field(description="To the first of its group.")
    spare: bool = Field(description="Whether `lookalike duplicates --move-to` would move it.")


class DuplicateGroup(BaseModel):
    kind: Literal["identical", "copies"] = Field(description="`identical` if all have the same bytes.")
    images: list[Duplicate] = Field(description="The one to keep first.")
    reason: str = Field(description="Why the first is kept, and any other that is not spare.")
    chosen: bool = Field(description="Whether someone chose the first.")


class Duplicates(BaseModel):
    groups: list[DuplicateGroup]
    total: int = Field(description="All the groups found so far.")
    checked: int = Field(description="The frames that have been checked for copies.")
    frames: int
    complete: bool = Field(description="If false, ask again: each call checks more.")


@dataclass(frozen=True)
class Steering:
    """`prefer` holds globs of the files to keep. `dismissed` asks for the groups that were said not to be copies."""

    only_identical: bool = False
    prefer: Sequence[str] = ()
    dismissed: bool = False


class Survey:
    """The groups as they stand on the disk, after searching for about `budget_s` seconds at most."""

    def __init__(
        self,
        collection: Collection,
        steering: Steering,
        budget_s: float | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self._collection, catalogue = collection, collection.catalogue
        self._links: Links = {}
        self._assets: dict[str, str] = {}
        self.waiting, self.complete = 0, True
        if not steering.only_identical:
            self._search(budget_s, progress)
        with catalogue.reading():
            files = stills.suspects(catalogue, {*self._links, *stills.repeated_contents(catalogue)})
            self._choices = choice_store.choices(catalogue)
        self.gathered = [
            group
            for group in gather(self._members(on_disk(collection, files), steering.prefer))
            if all(self._choices.get(it.file.id, 0) is None for it in group) == steering.dismissed
        ]
        self.attachments = Attachments(catalogue)

    def judged(self, groups: Iterable[list[Member]]) -> Iterator[Group]:
        """This lists their directories, so it is left to the groups that are wanted."""
        return (judge([self._with_companions(it) for it in group], self._choices) for group in groups)

    def _search(self, budget_s: float | None, progress: Progress) -> None:
        root, catalogue = self._collection.root, self._collection.catalogue
        deadline = math.inf if budget_s is None else time.monotonic() + budget_s
        with open_copy_search(root) as search:
            turn = FileLock(workplace(root) / LOCK, timeout=-1 if budget_s is None else budget_s)
            is_settled = not search.count_unsettled()
            with suppress(Timeout), turn:  # if another caller keeps it, that one is doing the same work
                check_new_frames(catalogue, search, deadline, progress)
                is_settled = confirm_pairs(self._collection, search, deadline, progress)
            self.waiting = stills.count_frames(catalogue, after=last_checked(catalogue, search))
            self.complete = is_settled and not self.waiting
            self._links, self._assets = search.links(), search.assets()

    def _members(self, files: list[Suspect], prefer: Sequence[str]) -> list[Member]:
        preferred, there = compile_globs(prefer), {file.content for file in files}
        return [
            Member(
                file,
                {other: it for other, it in self._links.get(file.content, {}).items() if other in there},
                self._assets.get(file.content),
                is_chosen=self._choices.get(file.id) == file.id,
                is_preferred=bool(preferred and any(map(preferred.match, _names(file)))),
            )
            for file in files
        ]

    def _with_companions(self, member: Member) -> Member:
        file = member.file
        found = self.attachments.companions(file.folder, file.path) if file.folder else []
        return replace(member, companions=frozenset((it.file.suffix.lower(), it.size) for it in found))


def duplicates(
    collection: Collection,
    limit: int | None = None,
    offset: int = 0,
    budget_s: float | None = None,
    progress: Progress = no_progress,
    steering: Steering | None = None,
) -> Duplicates:
    """A page of groups."""
    survey = Survey(collection, steering or Steering(), budget_s, progress)
    page = [_described(collection, it) for it in survey.judged(survey.gathered[offset:][:limit])]
    frames = stills.count_frames(collection.catalogue)
    return Duplicates(
        groups=[group for group in page if len(group.images) > 1],  # images may be deleted meanwhile
        total=len(survey.gathered),
        checked=frames - survey.waiting,
        frames=frames,
        complete=survey.complete,
    )


def _described(collection: Collection, group: Group) -> DuplicateGroup:
    verdicts = {it.member.file.id: it for it in group.verdicts}
    images = records.by_ids(collection.catalogue, list(verdicts))
    return DuplicateGroup(
        kind="copies" if len({it.content for it in images}) > 1 else "identical",
        images=[
            Duplicate.of(it, relation=verdicts[it.id].relation, spare=verdicts[it.id].keeper is not None)
            for it in images
        ],
        reason=group.reason,
        chosen=group.verdicts[0].member.is_chosen,
    )


def _names(file: Suspect) -> Iterator[str]:
    """What a glob may match: the file or a directory above it, from its folder or from the root."""
    for path in (file.path, (file.folder / file.path).as_posix() if file.folder else ""):
        name = PurePosixPath(unicodedata.normalize("NFC", path).lstrip("/"))
        yield from map(str, (name, *name.parents[:-1]))
