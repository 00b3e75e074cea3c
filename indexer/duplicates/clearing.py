"""Moving spare copies out of their folders, and putting them back. Nothing else changes a user's folder."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from indexer.catalogue import contents, correction_transfer, file_rows
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.file_rows import Known
from indexer.catalogue.file_writes import FileWriter
from indexer.catalogue.folders import known_folders, subfolder_names
from indexer.duplicates import move_journal
from indexer.duplicates.move_journal import Move
from indexer.duplicates.moving import Refused, check_free, discard_draft, hash_of, move
from indexer.duplicates.presence import is_through_link
from indexer.duplicates.store import Suspect
from indexer.durable import entries
from indexer.errors import CollectionError, Unavailable
from indexer.names import Paths, is_same, is_within, readable
from indexer.scanning.attachments import Attachments


@dataclass
class Outcome:
    """`moved` has each file's old and new place, and `refused` the reason that a file stayed."""

    moved: list[tuple[Path, Path]] = field(default_factory=list)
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
    """Unless it is a dry run, the caller holds the index lock."""

    def __init__(self, collection: Collection, directory: Path, dry_run: bool) -> None:
        self._catalogue, self._directory, self._dry_run = collection.catalogue, directory.resolve(), dry_run
        self._attachments = Attachments(self._catalogue)
        self._gone: set[Path] = set()
        self.outcome = Outcome()
        folders = known_folders(self._catalogue)
        self._indexed = Paths(folders)
        if self._indexed.holding(directory) or is_within(directory, collection.root):
            whose = "an indexed folder" if self._indexed.holding(directory) else "the collection"
            raise CollectionError(f"{readable(directory)} is within {whose}. Name a place outside it.")
        if self._directory.exists() and not self._directory.is_dir():
            raise CollectionError(f"{readable(directory)} is not a folder.")
        self._shelves = subfolder_names(self._catalogue)

    def catch_up(self) -> None:
        """Tell the catalogue of a move that was made just before a kill."""
        for done in [] if self._dry_run else move_journal.read(self._directory):
            row = _row_of(self._catalogue, done)
            is_due = row and row.state == "present" and not os.path.lexists(row.folder / done.path)
            if is_due and (self._directory / done.shelf / done.path).exists():
                self._record(done)

    def clear(self, spare: Suspect, keeper: Suspect) -> None:
        assert spare.folder
        with self.outcome.trying(spare.folder / spare.path):
            shelf, files = self._shelves[spare.folder], self._checked_files(spare, keeper)
            steps = [(spare.folder / it, self._directory / shelf / it, files[it]) for it in files]
            for source, target, content in steps:
                if is_through_link(source):
                    raise Refused(f"{readable(source.name)} is reached through a link")
                if is_through_link(target) or self._indexed.holding(target):
                    raise Refused(f"{readable(target)} would be behind a link or in an indexed folder")
                check_free(source, target, content)
            if not self._dry_run:
                inherited = correction_transfer.inheritance(self._catalogue, spare.id, keeper.id)
                entry = Move(spare.id, str(spare.folder), shelf, files, keeper.id, inherited)
                self._directory.mkdir(parents=True, exist_ok=True)
                move_journal.append(self._directory, entry)
                _move_together(steps)
                _undo_if_keeper_went(steps, keeper)
                self._record(entry)
            self._gone.add(spare.folder / spare.path)
            self.outcome.moved += [(source, target) for source, target, _ in reversed(steps)]
            self.outcome.images += 1

    def _checked_files(self, spare: Suspect, keeper: Suspect) -> dict[str, str]:
        """The hashes of all that is to go, once it is certain that the keeper stands for it."""
        assert spare.folder
        assert keeper.folder
        own, kept = spare.folder / spare.path, keeper.folder / keeper.path
        files = {
            it.file: hash_of(it.file)
            for it in self._attachments.sidecars(spare.folder, spare.path)
            if self._gone.issuperset(it.sharers)
        }
        if companions := self._attachments.companions(spare.folder, spare.path):
            theirs = {
                it.file: hash_of(it.file) for it in self._attachments.companions(keeper.folder, keeper.path)
            }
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
        if not self._is_still_shown(spare) or not self._is_still_shown(keeper):
            raise Refused("it or the file to keep has just been deleted from the collection")
        files[own] = spare.content
        return {
            file.relative_to(spare.folder).as_posix(): content for file, content in files.items() if content
        }

    def _is_still_shown(self, file: Suspect) -> bool:
        rows = file_rows.with_contents(self._catalogue, [file.content])
        return any(row.id == file.id and row.state == "present" for row in rows)

    def _record(self, done: Move) -> None:
        writer = FileWriter(self._catalogue)
        with self._catalogue.writing():
            writer.depart(done.image_id, keeps_path=True)
            writer.bequeath(done.image_id, done.heir)
            contents.release(self._catalogue, [done.files[done.path]])


class PuttingBack:
    """`return_files` under the index lock, then an `index` of `folders`, then `finish`. Each may be repeated."""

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
            folder, shelf = row.folder if row else Path(done.folder), self._directory / done.shelf
            steps = [(shelf / path, folder / path, content) for path, content in done.files.items()]
            self._left.append(done)
            with self.outcome.trying(shelf / done.path):
                if not folder.is_dir():
                    raise Refused(f"its folder, {readable(folder)}, is not there")
                # A file that was edited where it lay is the user's still, and goes home as it is.
                due = [(old, new, now) for old, new, _ in steps if old not in taken and (now := hash_of(old))]
                for step in due:
                    check_free(*step)
                if not dry_run:
                    for old, new, _ in steps:
                        discard_draft(old)
                        discard_draft(new)
                    _move_together(due)
                    if row and row.state == "missing" and (folder / done.path).exists():
                        with self._catalogue.writing():
                            correction_transfer.give_back(self._catalogue, done.heir, done.inherited)
                taken.update(old for old, _, _ in due)
                self.folders |= {folder} & known.keys()
                self.outcome.moved += [(old, new) for old, new, _ in reversed(due)]
                self.outcome.images += any(old == shelf / done.path for old, _, _ in due)
                self._left.pop()

    def finish(self) -> None:
        for done in self._moves:
            for path in done.files:
                for parent in Path(done.shelf, path).parents[:-1]:
                    with suppress(OSError):  # it is not empty
                        (self._directory / parent).rmdir()
        # Another run may have added to it while the index was not locked.
        added = move_journal.read(self._directory)[len(self._moves) :]
        move_journal.keep_only(self._directory, [*reversed(self._left), *added])


def _move_together(steps: list[tuple[Path, Path, str]]) -> None:
    """All of an image's files or, as far as the drives allow, none."""
    for count, step in enumerate(steps):
        try:
            move(*step)
        except (OSError, Refused):
            for source, target, content in steps[:count]:
                with suppress(OSError, Refused):  # the journal still knows where it is
                    move(target, source, content)
            raise


def _undo_if_keeper_went(steps: list[tuple[Path, Path, str]], keeper: Suspect) -> None:
    """Nothing else shows that two mounts of a network share are one."""
    assert keeper.folder
    kept = keeper.folder / keeper.path
    try:
        kept.open("rb").close()  # which asks the server, where a status may come from a cache
    except OSError as error:
        _move_together([(target, source, content) for source, target, content in steps])
        raise Refused(f"the file to keep, {readable(kept)}, could not be read once it had left") from error


def _row_of(catalogue: Catalogue, done: Move) -> Known | None:
    rows = file_rows.with_contents(catalogue, [done.files[done.path]])
    return next((row for row in rows if (row.id, row.path) == (done.image_id, done.path)), None)
