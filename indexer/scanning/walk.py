"""Going through a folder's directories for the names, sizes and times of its pictures and their sidecars.

This is all that is done for a folder that has not changed, so it spends as little as it can on each file.
"""

import hashlib
import heapq
import marshal
import os
import re
import stat
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from indexer.catalogue.collection import CATALOGUE
from indexer.media.formats import HEAD_BYTES, SUFFIXES, is_image, suffix_of
from indexer.names import ByIdentity, Identity, Paths, real_path
from indexer.scanning import skipping
from indexer.scanning.listing import Entry
from indexer.scanning.sidecar_names import SIDECAR_SUFFIXES
from indexer.scanning.skipping import (
    EXCLUDED,
    HAS_CLOUD_FLAGS,
    PLACEHOLDERS,
    SECOND_PATHS,
    SPECIAL,
    SYSTEM,
    is_in_the_cloud,
)

DEFAULT_MANIFESTS = ("manifest.csv", "manifest.xlsx")
# A metadata.csv is Hugging Face's if it has the heading `file_name` within so many bytes.
FIRST_ROW_BYTES = 1 << 16

_IMAGEFOLDER_MANIFESTS = ("metadata.csv", "metadata.jsonl")
_PHOTO_DETAILS = re.compile(r"photo details(-\d+)?\.csv", re.IGNORECASE)
_WANTED_SUFFIXES = SUFFIXES.union(SIDECAR_SUFFIXES)
# The commonest come first, since they are tried in order.
_USUAL_ENDINGS = tuple(
    ending
    for suffix in dict.fromkeys((".jpg", ".heic", ".png", *SIDECAR_SUFFIXES, *sorted(SUFFIXES)))
    for ending in (suffix, suffix.upper())
)

File = tuple[str, int, int]  # its name, its size and its time of change in nanoseconds


class Directory(NamedTuple):
    """A directory and its files. It sorts by the links followed to reach it, then by name."""

    links: int
    path: str
    real: str
    files: list[File]
    inodes: list[int]
    """One for each file, as the listing gives it. On Windows they are zero."""

    def path_of(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name

    def full_path_of(self, name: str) -> str:
        return os.path.join(self.real, name)  # noqa: PTH118


class Walk:
    """One pass through a folder. It leaves out what matches a glob in `exclude`, and the directories in `skip`."""

    def __init__(
        self, folder: Path, exclude: Sequence[str] = (), skip: Collection[Path] = (), pdf: bool = False
    ) -> None:
        self.directories: list[Directory] = []
        self.second_paths: set[str] = set()
        """Paths that lead to a file which is listed under another path."""
        self.unreadable: dict[str, str] = {}
        self.passed_over = Counter[str]()
        self.placeholders: set[str] = set()
        self.default_manifests: list[str] = []
        self.photo_details: list[Entry] = []
        self.imagefolder_manifests: list[str] = []
        """The paths of Hugging Face's metadata files, each of which describes its own directory."""

        root = real_path(folder)
        self._wanted_suffixes = _WANTED_SUFFIXES.union([".pdf"] if pdf else [])
        self._other_suffixes = skipping.OTHER_SUFFIXES - self._wanted_suffixes
        self._excluded = skipping.compile_globs(exclude)
        around_root = Paths((root, *root.parents))
        self._skipped = Paths(it for it in skip if not around_root.find(it))
        self._entered = ByIdentity[Directory | Path]()
        for parent in root.parents:  # a link to a folder above the root is a loop too
            self._entered.setdefault(Identity.of(parent), parent)
        self._linked: dict[str, tuple[int, int]] = {}
        self._waiting = [Directory(0, "", str(root), [], [])]
        while self._waiting:
            self._enter(heapq.heappop(self._waiting))
        self._find_second_paths()

    def digest(self) -> str:
        """A hash of all that was found."""
        found = hashlib.sha256()
        for directory in self.directories:  # marshal's later versions also record which objects are shared
            found.update(marshal.dumps((directory.path, directory.files), 2))
        rest = self.second_paths, self.placeholders, self.unreadable.items(), self.passed_over.items()
        found.update(ascii([sorted(it) for it in (*rest, self.photo_details)]).encode())
        return found.hexdigest()

    def _enter(self, directory: Directory) -> None:
        identity = Identity.of(directory.real)
        if self._entered.setdefault(identity, directory) is not directory:
            self.passed_over[SECOND_PATHS] += 1
            return
        if self._skipped.get(identity) or os.path.lexists(f"{directory.real}/{CATALOGUE}"):
            self.passed_over[SYSTEM] += 1
            if not directory.path:
                self.unreadable[""] = "It holds a Lookalike collection"
            return
        try:
            with _listed(directory.real) as items:
                self.directories.append(directory)
                for item in self._take_usual_files(items, directory):
                    self._try(item, directory)
        except OSError as error:
            self.unreadable[directory.path] = _reason(error)

    def _try(self, item: os.DirEntry[str], parent: Directory) -> None:
        try:
            self._consider(item, parent)
        except OSError as error:
            broken = isinstance(error, FileNotFoundError) and item.is_symlink()
            self.unreadable[parent.path_of(item.name)] = "Broken link" if broken else _reason(error)

    def _take_usual_files(
        self, items: list[os.DirEntry[str]], directory: Directory
    ) -> Iterator[os.DirEntry[str]]:
        """The fast path: keep the regular files with usual suffixes, and yield the rest for `_consider`."""
        endings = () if skipping.is_photo_library(directory.path) else _USUAL_ENDINGS
        files, inodes, has_globs = directory.files, directory.inodes, bool(self._excluded)
        while items:
            item = items.pop()  # which frees its status at once
            name = item.name
            is_usual = name.endswith(endings) and name[0] != "."
            try:
                if is_usual and not (has_globs and self._is_excluded(directory.path_of(name))):
                    status = item.stat(follow_symlinks=False)
                    if stat.S_ISREG(status.st_mode) and not (HAS_CLOUD_FLAGS and is_in_the_cloud(status)):
                        files.append((name, status.st_size, status.st_mtime_ns))
                        inodes.append(status.st_ino)
                        continue
            except OSError:
                pass
            yield item

    def _consider(self, item: os.DirEntry[str], parent: Directory) -> None:
        stub = skipping.ICLOUD_STUB.fullmatch(item.name)
        name = stub[1] if stub else item.name
        path, full_path = parent.path_of(name), parent.full_path_of(name)
        if not parent.path and item.name.lower() in DEFAULT_MANIFESTS:
            self.default_manifests.append(name)
        elif self._is_excluded(path):
            self.passed_over[EXCLUDED] += 1
        elif skipping.is_system(parent.path, name):
            self.passed_over[SYSTEM] += 1
        elif stub:
            self._note_placeholder(path)
        elif not (is_link := _is_link(item)) and item.is_dir():
            heapq.heappush(self._waiting, Directory(parent.links, path, full_path, [], []))
        elif not (is_link and stat.S_ISDIR(item.stat().st_mode)):
            self._consider_file(item, parent)
        elif self._skipped.holding(real := real_path(full_path)):
            self.passed_over[SYSTEM] += 1
        else:
            heapq.heappush(self._waiting, Directory(parent.links + 1, path, str(real), [], []))

    def _consider_file(self, item: os.DirEntry[str], parent: Directory) -> None:
        suffix = suffix_of(item.name)
        is_details, is_manifest = _PHOTO_DETAILS.fullmatch(item.name), item.name in _IMAGEFOLDER_MANIFESTS
        if suffix in self._other_suffixes and not (is_details or is_manifest):
            self.passed_over[skipping.kind_of(suffix)] += 1
            return
        status = item.stat()
        if not stat.S_ISREG(status.st_mode):
            self.passed_over[SPECIAL] += 1
        elif is_in_the_cloud(status):
            self._note_placeholder(parent.path_of(item.name))
        elif is_manifest and b"file_name" in _head(parent.full_path_of(item.name), FIRST_ROW_BYTES):
            self.imagefolder_manifests.append(parent.path_of(item.name))
        elif is_details:
            self.photo_details.append(Entry(parent.path_of(item.name), status.st_size, status.st_mtime_ns))
        elif suffix in self._wanted_suffixes or (
            status.st_size and is_image(_head(parent.full_path_of(item.name), HEAD_BYTES))
        ):
            parent.files.append((item.name, status.st_size, status.st_mtime_ns))
            parent.inodes.append(status.st_ino)
            if item.is_symlink():
                self._linked[parent.path_of(item.name)] = status.st_size, status.st_mtime_ns
        else:
            self.passed_over[skipping.kind_of(suffix)] += 1

    def _find_second_paths(self) -> None:
        """Find links and hard links to listed files. Only files of equal size, time and inode are compared."""
        inodes = [inode for directory in self.directories for inode in directory.inodes]
        if not self._linked and len(set(inodes)) == len(inodes):
            return
        linked = set(self._linked.values())  # a link's inode comes from its target, not from a listing
        alike: dict[tuple[int, ...], list[tuple[Directory, str]]] = defaultdict(list)
        for directory in self.directories:
            for (name, size, mtime_ns), inode in zip(directory.files, directory.inodes, strict=True):
                alike[size, mtime_ns, 0 if (size, mtime_ns) in linked else inode].append((directory, name))
        for group in (it for it in alike.values() if len(it) > 1):
            first = ByIdentity[str]()
            ranked = sorted(
                (it.links + (it.path_of(name) in self._linked), it.path_of(name), it.full_path_of(name))
                for it, name in group
                if suffix_of(name) not in SIDECAR_SUFFIXES
            )
            for _, path, file in ranked:
                identity = Identity.of(real_path(file) if path in self._linked else file)
                if first.setdefault(identity, path) != path:
                    self.second_paths.add(path)
        self.passed_over += Counter({SECOND_PATHS: len(self.second_paths)})

    def _is_excluded(self, path: str) -> bool:
        return bool(self._excluded and self._excluded.match(unicodedata.normalize("NFC", path)))

    def _note_placeholder(self, path: str) -> None:
        self.placeholders.add(path)
        self.passed_over[PLACEHOLDERS] += 1


@contextmanager
def _listed(directory: str) -> Iterator[list[os.DirEntry[str]]]:
    """A directory's entries. It is opened by descriptor where possible, which makes each `stat` quicker."""
    with ExitStack() as opened:
        place: str | int = directory
        if os.scandir in os.supports_fd:
            place = os.open(directory, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
            opened.callback(os.close, place)
        yield list(opened.enter_context(os.scandir(place)))


def _is_link(item: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":  # where Python does not count a junction as a link
        tag = item.stat(follow_symlinks=False).st_reparse_tag
        return tag in (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)
    return item.is_symlink()


def _head(path: str, size: int) -> bytes:
    with Path(path).open("rb", buffering=0) as file:
        return file.read(size)


def _reason(error: OSError) -> str:
    return error.strerror or str(error)
