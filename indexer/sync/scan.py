"""Listing the images and videos under a folder, with an account of everything else."""

import heapq
import os
import re
import stat
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from indexer.media.formats import (
    HEAD_BYTES,
    SUFFIXES,
    is_image,
    suffix_of,
)
from indexer.sync.globs import compile_globs
from indexer.sync.listing import Entry, Listing
from indexer.sync.sidecar_names import SIDECAR_SUFFIXES, sidecars_by_name
from indexer.sync.stacks import stack

SYSTEM = "system and cache files"
EXCLUDED = "excluded"
SECOND_PATHS = "second paths to one file or folder"
PLACEHOLDERS = "cloud placeholders"
SPECIAL = "pipes, sockets and devices"

_CATALOGUE_NAME = "lookalike.sqlite"

_SYSTEM_NAMES = re.compile(
    r"""\..*                                                                    # hidden: ._IMG.JPG, .Trash
    | @eaDir | @__thumb | @Recycle | @Recently-Snapshot | \#recycle | \#snapshot  # network drives
    | \$RECYCLE\.BIN | RECYCLER | System[ ]Volume[ ]Information | (?:eh)?thumbs\.db | desktop\.ini
    | __MACOSX | Network[ ]Trash[ ]Folder | lost\+found
    | .*\.lrdata | iPod[ ]Photo[ ]Cache                                         # photo apps' previews
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# A photo app's library is all previews and databases, but for one folder of originals.
_LIBRARY_ENDINGS = (".photoslibrary", ".photolibrary", ".aplibrary", ".cocatalog")
_ORIGINALS = ("originals", "masters")
_ICLOUD_STUB = re.compile(r"\.(.+)\.icloud", re.DOTALL)
_MACOS_DATALESS = 0x40000000
_WINDOWS_NOT_LOCAL = 0x1000 | 0x40000 | 0x400000  # offline, recall on open, recall on data access

# Files with these suffixes are counted without being opened.
_OTHER_SUFFIXES = frozenset(
    f".{suffix}"
    for kind in (
        "aae cos dop lrcat lrv on1 pp3 thm",  # sidecars; a .thm is a video's thumbnail
        "crdownload download part partial tmp",  # still being written
        "ai cr eps exr ico indd svg tga xcf",
        "flv mpeg mpg vob wmv aac flac m3u m3u8 m4a mp3 ogg wav",
        "csv doc docx epub gpx htm html ini kml log md ods odt pdf ppt pptx rtf tsv txt xls xlsx xml",
        "7z bz2 db dll dmg exe gz iso lnk rar so sqlite tar xz zip",
        "c css h java js mat npy npz parquet py pyc sh toml ts yaml yml",
    )
    for suffix in kind.split()
)


class _Folder(NamedTuple):
    """Sorts so that a folder is first reached through the fewest links, then by name."""

    links: int
    path: str
    real: Path


class _File(NamedTuple):
    links: int
    entry: Entry
    identity: object


def scan(
    folder: Path,
    exclude: Sequence[str] = (),
    skip: Collection[Path] = (),
    verdicts: Mapping[str, bool] | None = None,
) -> Listing:
    """List `folder`, without what matches a glob in `exclude`, and never entering a directory in `skip`.

    `verdicts` are those of the last listing. Without them, each RAW file or clip named like a still is opened.
    """
    listing = _Scan(folder, exclude, skip).run()
    stack(folder, listing, verdicts or {})
    return listing


class _Scan:
    def __init__(self, folder: Path, exclude: Sequence[str], skip: Collection[Path]) -> None:
        root = _real(folder)
        self._excluded = compile_globs(exclude)
        self._skipped = {real for real in map(_real, skip) if real not in root.parents}
        self._waiting = [_Folder(0, "", root)]
        self._entered = set(root.parents)  # a link to a folder above the root is a loop too
        self._files: list[_File] = []
        self._sidecars_here: dict[str, os.DirEntry[str]] = {}
        self._listing = Listing([], {}, Counter(), set())

    def run(self) -> Listing:
        while self._waiting:
            self._enter(heapq.heappop(self._waiting))
        distinct: dict[object, Entry] = {}
        for file in sorted(self._files):
            distinct.setdefault(file.identity, file.entry)
        self._pass_over(SECOND_PATHS, len(self._files) - len(distinct))
        self._listing.entries.extend(sorted(distinct.values()))
        return self._listing

    def _enter(self, folder: _Folder) -> None:
        if folder.real in self._entered:
            self._pass_over(SECOND_PATHS)
            return
        self._entered.add(folder.real)
        try:
            with os.scandir(folder.real) as listed:
                items = list(listed)
        except OSError as error:
            self._listing.unreadable[folder.path] = _reason(error)
            return
        if folder.real in self._skipped or any(item.name == _CATALOGUE_NAME for item in items):
            self._pass_over(SYSTEM)
            if not folder.path:
                self._listing.unreadable[""] = "It holds a Lookalike collection"
            return
        prefix = f"{folder.path}/" if folder.path else ""
        first = len(self._files)
        for item in items:
            try:
                self._consider(item, prefix, folder)
            except OSError as error:
                broken = isinstance(error, FileNotFoundError) and item.is_symlink()
                self._listing.unreadable[prefix + item.name] = "Broken link" if broken else _reason(error)
        if self._sidecars_here:
            self._attach_sidecars(prefix, [file.entry.path[len(prefix) :] for file in self._files[first:]])

    def _attach_sidecars(self, prefix: str, names: list[str]) -> None:
        items, self._sidecars_here = self._sidecars_here, {}
        unused = set(items)
        for name, sidecars in sidecars_by_name(names, items).items():
            unused.difference_update(sidecars)
            if found := tuple(filter(None, (_sidecar_entry(prefix, items[it]) for it in sidecars))):
                self._listing.sidecars[prefix + name] = found
        for name in unused:
            self._pass_over(_kind(suffix_of(name)))

    def _consider(self, item: os.DirEntry[str], prefix: str, parent: _Folder) -> None:
        stub = _ICLOUD_STUB.fullmatch(item.name)
        name = stub[1] if stub else item.name
        path = prefix + name
        if self._excluded and self._excluded.match(unicodedata.normalize("NFC", path)):
            self._pass_over(EXCLUDED)
        elif _is_system(parent.path, name):
            self._pass_over(SYSTEM)
        elif stub:
            self._note_placeholder(path)
        elif item.is_symlink():
            self._follow(item, path, parent.links + 1)
        elif item.is_dir():
            heapq.heappush(self._waiting, _Folder(parent.links, path, parent.real / item.name))
        else:
            self._consider_file(item, path, parent.links)

    def _follow(self, link: os.DirEntry[str], path: str, links: int) -> None:
        if not stat.S_ISDIR(link.stat().st_mode):
            self._consider_file(link, path, links)
        elif self._skipped.isdisjoint((real := _real(link.path)).parents):
            heapq.heappush(self._waiting, _Folder(links, path, real))
        else:
            self._pass_over(SYSTEM)

    def _consider_file(self, item: os.DirEntry[str], path: str, links: int) -> None:
        suffix = suffix_of(item.name)
        if suffix in SIDECAR_SUFFIXES:
            self._sidecars_here[item.name] = item
            return
        if suffix in _OTHER_SUFFIXES:
            if path.lower() not in ("manifest.csv", "manifest.xlsx"):
                self._pass_over(_kind(suffix))
            return
        status = item.stat()
        if not stat.S_ISREG(status.st_mode):
            self._pass_over(SPECIAL)
        elif _is_in_the_cloud(status):
            self._note_placeholder(path)
        elif suffix in SUFFIXES or (status.st_size and _begins_as_an_image(item.path)):
            entry = Entry(path, status.st_size, status.st_mtime_ns)
            # Windows lists no inode numbers, and some network drives repeat them.
            identity = (status.st_dev, status.st_ino, *entry[1:]) if status.st_ino else _real(item.path)
            self._files.append(_File(links, entry, identity))
        else:
            self._pass_over(_kind(suffix))

    def _note_placeholder(self, path: str) -> None:
        self._listing.placeholders.add(path)
        self._pass_over(PLACEHOLDERS)

    def _pass_over(self, kind: str, count: int = 1) -> None:
        if count:
            self._listing.passed_over[kind] += count


def _sidecar_entry(prefix: str, item: os.DirEntry[str]) -> Entry | None:
    try:
        status = item.stat()
    except OSError:
        return None
    is_readable = stat.S_ISREG(status.st_mode) and not _is_in_the_cloud(status)
    return Entry(prefix + item.name, status.st_size, status.st_mtime_ns) if is_readable else None


def _is_system(folder: str, name: str) -> bool:
    folder, name = folder.lower(), name.lower()
    if folder.endswith(_LIBRARY_ENDINGS):
        return name not in _ORIGINALS
    return bool(_SYSTEM_NAMES.fullmatch(name)) or (name == "cache" and folder.endswith("captureone"))


def _is_in_the_cloud(status: os.stat_result) -> bool:
    return bool(
        getattr(status, "st_flags", 0) & _MACOS_DATALESS
        or getattr(status, "st_file_attributes", 0) & _WINDOWS_NOT_LOCAL
    )


def _begins_as_an_image(path: str) -> bool:
    with Path(path).open("rb", buffering=0) as file:
        return is_image(file.read(HEAD_BYTES))


def _kind(suffix: str) -> str:
    """Names end in dates and serial numbers too, which would each make a line of the summary."""
    return f"{suffix} files" if re.fullmatch(r"\.(?!\d+$)[a-z0-9]{1,10}", suffix) else "other files"


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it does not raise on a loop


def _reason(error: OSError) -> str:
    return error.strerror or str(error)
