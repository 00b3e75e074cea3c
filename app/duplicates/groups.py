"""Groups of identical files, copies and edits, with the one to keep first. No file is changed."""

import math
import os
import shlex
import subprocess
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from filelock import FileLock, Timeout

from app.schemas import Duplicate, DuplicateGroup, Duplicates
from indexer.catalogue import records
from indexer.catalogue.collection import Collection
from indexer.catalogue.correction_transfer import facts_of
from indexer.catalogue.originals import path_of
from indexer.duplicates import store
from indexer.duplicates.grouping import Group, gather, judge
from indexer.duplicates.inventory import Item
from indexer.duplicates.inventory.containers import file_inventory, sidecar_inventory
from indexer.duplicates.originals import is_through_link, on_disk
from indexer.duplicates.pair_store import LOCK, Links, open_copy_search, workplace
from indexer.duplicates.ranking import Member
from indexer.duplicates.search import check_new_frames, confirm_pairs, last_checked
from indexer.duplicates.store import IndexedFile
from indexer.names import readable
from indexer.progress import Progress, no_progress
from indexer.scanning.attachments import Attachments
from indexer.scanning.skipping import compile_globs


@dataclass(frozen=True)
class Options:
    """`prefer` holds globs of the files to keep. `dismissed` asks for the groups that were said not to be copies."""

    only_identical: bool = False
    prefer: Sequence[str] = ()
    dismissed: bool = False


class Survey:
    """The groups as they stand on the disk, after searching for about `budget_s` seconds at most."""

    def __init__(
        self,
        collection: Collection,
        options: Options,
        budget_s: float | None = None,
        progress: Progress = no_progress,
        with_trash: bool = False,
    ) -> None:
        self._collection, catalogue = collection, collection.catalogue
        self._links: Links = {}
        self.waiting, self.complete = 0, True
        if not options.only_identical:
            self._search(budget_s, progress)
        with catalogue.reading():
            files = store.files_with(
                catalogue, {*self._links, *store.repeated_contents(catalogue)}, with_trash
            )
            self.choices = store.choices(catalogue)
        groups = gather(self._members(on_disk(collection, files), options.prefer))
        self.gathered = [it for it in groups if self._is_dismissed(it) == options.dismissed]
        self.attachments = Attachments(catalogue)

    def judged(self, groups: Iterable[list[Member]]) -> Iterator[Group]:
        """This reads their files and sidecars as they are now, so it is left to the groups that are wanted."""
        for group in groups:
            facts = facts_of(self._collection.catalogue, [it.file.id for it in group])
            is_mixed = len({it.file.content for it in group}) > 1
            members = [
                replace(
                    it,
                    facts=facts.get(it.file.id, it.facts),
                    inventory=frozenset(self._inventory(it.file, is_mixed)),
                    is_linked=bool(it.file.folder) and is_through_link(path_of(self._collection, it.file)),
                )
                for it in group
            ]
            yield judge(members, self.choices)

    def _is_dismissed(self, group: list[Member]) -> bool:
        return all(self.choices.get(it.file.id, 0) is None for it in group if not it.file.is_in_trash)

    def _search(self, budget_s: float | None, progress: Progress) -> None:
        root, catalogue = self._collection.root, self._collection.catalogue
        deadline = math.inf if budget_s is None else time.monotonic() + budget_s
        with open_copy_search(root) as search:
            turn = FileLock(workplace(root) / LOCK, timeout=-1 if budget_s is None else budget_s)
            is_settled = not search.count_unsettled()
            with suppress(Timeout), turn:  # if another caller keeps it, that one is doing the same work
                check_new_frames(catalogue, search, deadline, progress)
                is_settled = confirm_pairs(self._collection, search, deadline, progress)
            self.waiting = store.count_frames(catalogue, after=last_checked(catalogue, search))
            self.complete = is_settled and not self.waiting
            self._links = search.links()

    def _members(self, files: list[IndexedFile], prefer: Sequence[str]) -> list[Member]:
        preferred, there = compile_globs(prefer), {file.content for file in files if not file.is_in_trash}
        return [
            Member(
                file,
                {other: it for other, it in self._links.get(file.content, {}).items() if other in there},
                is_chosen=self.choices.get(file.id) == file.id,
                is_preferred=bool(preferred and any(map(preferred.match, _names(file)))),
            )
            for file in files
        ]

    def _inventory(self, file: IndexedFile, is_mixed: bool) -> Iterator[Item]:
        """Identical files hold the same, so their own bytes are read only in a mixed group."""
        try:
            if is_mixed:
                yield from file_inventory(path_of(self._collection, file), file.content)
            if file.folder:
                for it in self.attachments.companions(file.folder, file.path):
                    yield Item(f"a {it.file.suffix[1:].upper()} file of the same shot", it.size)
                for it in self.attachments.all_sidecars(file.folder, file.path):
                    yield from sidecar_inventory(it.file)
        except OSError:
            yield Item("something that cannot be read just now", file.id)


def duplicates(
    collection: Collection,
    limit: int | None = None,
    offset: int = 0,
    budget_s: float | None = None,
    progress: Progress = no_progress,
    options: Options | None = None,
) -> Duplicates:
    """A page of groups."""
    survey = Survey(collection, options or Options(), budget_s, progress)
    page = [
        _described(collection, it, survey.choices) for it in survey.judged(survey.gathered[offset:][:limit])
    ]
    frames = store.count_frames(collection.catalogue)
    return Duplicates(
        groups=[group for group in page if len(group.images) > 1],  # images may be deleted meanwhile
        total=len(survey.gathered),
        checked=frames - survey.waiting,
        frames=frames,
        complete=survey.complete,
    )


def command_line(collection: Collection, *arguments: str) -> str:
    """The `duplicates` command for this collection, quoted for this system's shell."""
    words = ["lookalike", "duplicates", "--collection", readable(collection.root.absolute()), *arguments]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _described(collection: Collection, group: Group, choices: store.Choices) -> DuplicateGroup:
    verdicts = {it.member.file.id: it for it in group.verdicts}
    images = records.by_ids(collection.catalogue, list(verdicts))
    return DuplicateGroup(
        kind="copies" if len({it.content for it in images}) > 1 else "identical",
        images=[
            Duplicate.of(
                it,
                relation=verdicts[it.id].relation,
                spare=verdicts[it.id].keeper is not None,
                kept_too=choices.get(it.id, 0) is None,
            )
            for it in images
        ],
        reason=group.reason,
        chosen=group.verdicts[0].member.is_chosen,
    )


def _names(file: IndexedFile) -> Iterator[str]:
    """What a glob may match: the file or a directory above it, from its folder or from the root."""
    for path in (file.path, (file.folder / file.path).as_posix() if file.folder else ""):
        name = PurePosixPath(unicodedata.normalize("NFC", path).lstrip("/"))
        yield from map(str, (name, *name.parents[:-1]))
