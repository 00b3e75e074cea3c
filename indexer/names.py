"""File names: showing those that are not valid text, and telling when two paths lead to one file.

The usual drives of macOS and Windows ignore letter case, and those of macOS the Unicode form too. A drive may be
mounted twice, and may number its files with zeros, with one number for all, or anew for each spelling.
"""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Self, TypeVar

T = TypeVar("T")


def readable(name: str | os.PathLike[str]) -> str:
    """A file's name as valid text: bytes that are not UTF-8 are shown as escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def caseless(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it does not raise on a loop


def true_path(path: str | Path) -> Path:
    """The absolute path without links, in the letter case that the drive has. `realpath` may keep the typed case."""
    real = real_path(path)
    return as_listed(Path(real.anchor), real.parts[1:])


def as_listed(folder: Path, names: Iterable[str]) -> Path:
    """The path down from `folder`, with each name that leads somewhere spelled as its directory lists it."""
    for name in names:
        with suppress(OSError):
            if os.path.lexists(folder / name) and name not in (listed := os.listdir(folder)):  # noqa: PTH208
                alike = [it for it in listed if caseless(it) == caseless(name)]
                name = alike[0] if len(alike) == 1 else name  # a drive may tell Maße from Masse
        folder /= name
    return folder


@dataclass(frozen=True)
class Identity:
    """The file or folder that a path leads to now. `inode` is None where the drive's numbers are unreliable."""

    path: str
    inode: tuple[int, ...] | None

    @classmethod
    def of(cls, path: str | Path) -> Self:
        """`path` is absolute."""
        with suppress(OSError):  # without pathlib, which would double the time for each directory of a scan
            own, parent = os.stat(path), os.stat(os.path.dirname(path))  # noqa: PTH116, PTH120
            if own.st_ino and not os.path.samestat(own, parent):
                # A network share that spans several drives repeats their numbers.
                return cls(str(path), (own.st_dev, own.st_ino, own.st_size, own.st_mtime_ns, own.st_ctime_ns))
        return cls(os.path.realpath(path), None)


class ByIdentity(Generic[T]):
    """A mapping keyed by file or folder. Two keys are equal if they share an inode or a true path."""

    def __init__(self) -> None:
        self._by_inode: dict[tuple[int, ...], T] = {}
        self._by_spelling: dict[str, dict[str, T]] = defaultdict(dict)

    def get(self, identity: Identity) -> T | None:
        if identity.inode in self._by_inode:
            return self._by_inode[identity.inode]
        alike = self._by_spelling.get(caseless(identity.path), {})
        if identity.path in alike:
            return alike[identity.path]
        return next((it for path, it in alike.items() if true_path(path) == true_path(identity.path)), None)

    def setdefault(self, identity: Identity, value: T) -> T:
        if (first := self.get(identity)) is not None:
            return first
        if identity.inode:
            self._by_inode[identity.inode] = value
        self._by_spelling[caseless(identity.path)][identity.path] = value
        return value


class Paths(ByIdentity[Path]):
    """A set of files or folders, each under the first path that was given for it."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        super().__init__()
        for path in paths:
            self.add(path)

    def add(self, path: Path) -> Path:
        """Returns the first path to it."""
        return self.setdefault(Identity.of(real_path(path)), path)

    def find(self, path: Path) -> Path | None:
        return self.get(Identity.of(real_path(path)))

    def around(self, path: Path) -> Iterator[tuple[Path, Path]]:
        """The members that are `path` or contain it, innermost first, each with `path` relative to it."""
        real = real_path(path)
        for outer in (real, *real.parents):
            if found := self.get(Identity.of(outer)):
                yield found, real.relative_to(outer)

    def holding(self, path: Path) -> Path | None:
        """The innermost member that is `path` or contains it."""
        return next((found for found, _ in self.around(path)), None)


def is_same(a: Path, b: Path) -> bool:
    return Paths([a]).find(b) is not None


def is_within(path: Path, folder: Path) -> bool:
    """Whether `path` is the folder or lies inside it. Neither need exist."""
    return Paths([folder]).holding(path) is not None
