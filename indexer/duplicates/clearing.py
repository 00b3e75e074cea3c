"""Moving spare copies out of their folders, and putting them back. Nothing else changes a user's folder."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from indexer.catalogue import contents, correction_transfer, file_rows
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.file_rows import Known
from indexer.catalogue.file_writes import FileWriter
from indexer.catalogue.folders import known_folders, subfolder_names
from indexer.duplicates import move_journal, store
from indexer.duplicates.move_journal import Move
from indexer.duplicates.moving import Refused, check_free, copy, discard_draft, hash_of, move
from indexer.duplicates.originals import is_through_link
from indexer.duplicates.store import IndexedFile
from indexer.durable import entries
from indexer.errors import CollectionError, Unavailable
from indexer.names import Paths, is_same, is_within, readable, real_path
from indexer.scanning.attachments import Attachments

Step = tuple[Path, Path, str]
"""A file's source, target and hash."""


@dataclass
class Outcome:
    """`moved` has each file's old and new place. `left` and `refused` say why one stayed, by rule or by a fault."""

    moved: list[tuple[Path, Path]] = field(default_factory=list)
    left: dict[Path, str] = field(default_factory=dict)
    refused: dict[Path, str] = field(default_factory=dict)
    images: int = 0

    @contextmanager
    def trying(self, file: Path) -> Iterator[None]:
        """A fault leaves one image where it is. A full drive ends the run."""
        try:
            yield
        except Refused as refusal:
            self.refused[file] = str(refusal)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise Unavailable(
                    f"The drive is full, so {readable(file)} was not moved ({self.images:,} moved before it). "
                    "Nothing is lost: make room and run this again."
                ) from error
            self.refused[file] = error.strerror or str(error)


class Clearing:
    """One run of moving spare copies to a directory. Unless it is a dry run, the caller holds the index lock."""

    def __init__(self, collection: Collection, directory: Path, dry_run: bool) -> None:
        self._catalogue, self._directory, self._dry_run = collection.catalogue, directory.resolve(), dry_run
        self._gone: set[Path] = set()
        self.outcome = Outcome()
        folders = known_folders(self._catalogue)
        self._indexed = Paths(folders)
        if self._indexed.holding(directory) or is_within(directory, collection.root):
            whose = "an indexed folder" if self._indexed.holding(directory) else "the collection"
            raise CollectionError(f"{readable(directory)} is within {whose}. Name a place outside it.")
        if self._directory.exists() and not self._directory.is_dir():
            raise CollectionError(f"{readable(directory)} is not a folder.")
        self._subfolders = subfolder_names(self._catalogue)
        self._journal = move_journal.read(self._directory)
        self._moved_before = {
            (it.folder, path) for it in self._journal for path in it.files if path not in it.already_there
        }

    @cached_property
    def _links(self) -> dict[Path, Path]:
        """By the file that it leads to, a link in an indexed folder."""
        return {real_path(link): link for link in _links_in(self._subfolders)}

    def catch_up(self) -> None:
        """Tell the catalogue of a move that was made just before a kill."""
        for done in [] if self._dry_run else self._journal:
            row = _row_of(self._catalogue, done)
            is_due = row and row.is_expected and not os.path.lexists(row.folder / done.path)
            if is_due and (self._directory / done.subfolder / done.path).exists():
                self._record(done)

    def clear(self, spare: IndexedFile, keeper: IndexedFile, attachments: Attachments) -> None:
        """Move a spare with the `attachments` that it was judged with."""
        assert spare.folder
        with self.outcome.trying(spare.folder / spare.path):
            subfolder, files = self._subfolders[spare.folder], self._checked_files(spare, keeper, attachments)
            steps = [(spare.folder / it, self._directory / subfolder / it, files[it]) for it in files]
            if link := next((self._links[it] for it, _, _ in steps if it in self._links), None):
                self.outcome.left[spare.folder / spare.path] = f"the link {readable(link)} leads to it"
                return
            for source, target, content in steps:
                if is_through_link(source):
                    raise Refused(f"{readable(source.name)} is reached through a link")
                if is_through_link(target) or self._indexed.holding(target):
                    raise Refused(f"{readable(target)} would be behind a link or in an indexed folder")
                check_free(source, target, content)
            if not self._dry_run:
                entry = self._entry(spare, keeper, files)
                self._directory.mkdir(parents=True, exist_ok=True)
                move_journal.append(self._directory, entry)
                others = {self._directory / subfolder / it for it in entry.already_there}
                _move_together(steps, others)
                _undo_if_keeper_went(steps, others, keeper)
                self._record(entry)
            self._gone.add(spare.folder / spare.path)
            self.outcome.moved += [(source, target) for source, target, _ in reversed(steps)]
            self.outcome.images += 1

    def _entry(self, spare: IndexedFile, keeper: IndexedFile, files: dict[str, str]) -> Move:
        assert spare.folder
        folder, subfolder = str(spare.folder), self._subfolders[spare.folder]
        facts = correction_transfer.facts_of(self._catalogue, [spare.id, keeper.id])
        gained = facts[keeper.id].gains(facts[spare.id])
        replaced = {name: it for name, it in facts[keeper.id].corrected.items() if name in gained}
        # A killed move to another drive leaves its target too, but is in the journal.
        already_there = [
            path
            for path in files
            if (self._directory / subfolder / path).exists() and (folder, path) not in self._moved_before
        ]
        return Move(spare.id, folder, subfolder, files, keeper.id, gained, replaced, already_there)

    def _checked_files(
        self, spare: IndexedFile, keeper: IndexedFile, attachments: Attachments
    ) -> dict[str, str]:
        """The hashes of all that is to go, by path, once the spare and the keeper are found unchanged."""
        assert spare.folder
        assert keeper.folder
        own, kept = spare.folder / spare.path, keeper.folder / keeper.path
        files = {
            it.file: hash_of(it.file)
            for it in attachments.all_sidecars(spare.folder, spare.path)
            if self._gone.issuperset(it.sharers)
        }
        if companions := attachments.companions(spare.folder, spare.path):
            theirs = {it.file: hash_of(it.file) for it in attachments.companions(keeper.folder, keeper.path)}
            for it in companions:
                files[it.file] = hash_of(it.file)
                if not any(h == files[it.file] and not is_same(it.file, twin) for twin, h in theirs.items()):
                    raise Refused(f"the file to keep has no copy of {readable(it.file.name)}")
        if hash_of(kept) != keeper.content:
            raise Refused(f"the file to keep, {readable(kept)}, has changed or gone")
        if hash_of(own) != spare.content:
            raise Refused("it has changed or gone")
        if is_same(own, kept):
            raise Refused(f"{readable(kept)} is the very same file")
        if keeper.id not in {it.id for it in store.files_with(self._catalogue, [keeper.content])}:
            raise Refused("the file to keep has just been deleted from the collection")
        files[own] = spare.content
        return {
            file.relative_to(spare.folder).as_posix(): content for file, content in files.items() if content
        }

    def _record(self, done: Move) -> None:
        with self._catalogue.writing():
            FileWriter(self._catalogue).depart(done.image_id, keeps_path=True)
            correction_transfer.transfer(self._catalogue, done.image_id, done.keeper)
            contents.release(self._catalogue, [done.files[done.path]])


class PuttingBack:
    """Undoing a journal's moves: `return_files` under the index lock, then an `index` of `folders`, then `finish`.

    Each may be repeated.
    """

    def __init__(self, collection: Collection, directory: Path) -> None:
        self._catalogue, self._directory = collection.catalogue, directory.resolve()
        self._moves, self._left = move_journal.read(self._directory), list[Move]()
        self.outcome, self.folders = Outcome(), set[Path]()
        if not self._moves and (not directory.is_dir() or entries(directory)):
            raise CollectionError(f"{readable(directory)} has no record of copies that were moved there.")

    def return_files(self, dry_run: bool) -> None:
        known, taken = known_folders(self._catalogue), set[Path]()
        for done in reversed(self._moves):
            row = _row_of(self._catalogue, done)
            folder, moved_to = row.folder if row else Path(done.folder), self._directory / done.subfolder
            steps = [(moved_to / path, folder / path, content) for path, content in done.files.items()]
            others = {moved_to / path for path in done.already_there}
            self._left.append(done)
            with self.outcome.trying(moved_to / done.path):
                if not folder.is_dir():
                    raise Refused(f"its folder, {readable(folder)}, is not there")
                # A file that was edited after its move returns as it is now.
                due = [(old, new, now) for old, new, _ in steps if old not in taken and (now := hash_of(old))]
                for step in due:
                    check_free(*step)
                if not dry_run:
                    for old, new, _ in steps:
                        discard_draft(old)
                        discard_draft(new)
                    _move_together(due, others)
                    if row and not row.is_expected and (folder / done.path).exists():
                        with self._catalogue.writing():
                            correction_transfer.take_back(
                                self._catalogue, done.keeper, done.gained, done.replaced
                            )
                taken.update({old for old, _, _ in due} - others)
                self.folders |= {folder} & known.keys()
                self.outcome.moved += [(old, new) for old, new, _ in reversed(due)]
                self.outcome.images += any(old == moved_to / done.path for old, _, _ in due)
                absent = (old for old, new, _ in steps if not old.exists() and not new.exists())
                if missing := list(absent):
                    self.outcome.refused |= dict.fromkeys(missing, "it is missing")
                else:
                    self._left.pop()

    def finish(self) -> None:
        for done in self._moves:
            for path in done.files:
                for parent in Path(done.subfolder, path).parents[:-1]:
                    with suppress(OSError):  # it is not empty
                        (self._directory / parent).rmdir()
        # Another run may have added to it while the index was not locked.
        added = move_journal.read(self._directory)[len(self._moves) :]
        move_journal.keep_only(self._directory, [*reversed(self._left), *added])


def _links_in(folders: Iterable[Path]) -> Iterator[Path]:
    waiting = list(folders)
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as items:
            for item in items:
                if item.is_symlink():
                    yield Path(item)
                elif item.is_dir():
                    waiting.append(Path(item))


def _move_together(steps: list[Step], staying: set[Path]) -> None:
    """Move all of an image's files or, as far as the drives allow, none. Those in `staying` are only copied from."""
    for count, step in enumerate(steps):
        try:
            _move(step, staying)
        except (OSError, Refused):
            for source, target, content in steps[:count]:
                with suppress(OSError, Refused):  # the journal still knows where it is
                    _move((target, source, content), staying)
            raise


def _move(step: Step, staying: set[Path]) -> None:
    (copy if step[0] in staying else move)(*step)


def _undo_if_keeper_went(steps: list[Step], staying: set[Path], keeper: IndexedFile) -> None:
    """If a share is mounted twice, the spare and the keeper may be one file. Only the move shows that."""
    assert keeper.folder
    kept = keeper.folder / keeper.path
    try:
        kept.open("rb").close()  # which asks the server, where a status may come from a cache
    except OSError as error:
        _move_together([(target, source, content) for source, target, content in steps], staying)
        raise Refused(f"the file to keep, {readable(kept)}, could not be read once it had left") from error


def _row_of(catalogue: Catalogue, done: Move) -> Known | None:
    rows = file_rows.with_contents(catalogue, [done.files[done.path]])
    return next((row for row in rows if row.id == done.image_id and row.path in (done.path, None)), None)
