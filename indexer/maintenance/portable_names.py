"""Names for files that leave the collection: valid on any drive, and never the same as each other."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path, PurePosixPath

from indexer.catalogue.records import Record
from indexer.names import caseless, readable

# Drives allow 255 bytes, and a draft's name is a little longer than its file's.
LONGEST_BYTES = 240
# What Windows refuses, and the marks that reverse text.
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def natural_path(image: Record, subfolders: Mapping[Path, str]) -> PurePosixPath:
    """Where an image lies in a copy of the indexed folders, each under its name in `subfolders`."""
    return PurePosixPath(subfolders.get(image.folder, "") if image.folder else "uploads", image.path)


class PortableNames:
    """The relative paths that have been given out. Those that differ only in case or Unicode form clash."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(map(caseless, reserved))
        self._directories = {PurePosixPath(): PurePosixPath()}

    def claim(self, wanted: Sequence[PurePosixPath], number: int) -> list[PurePosixPath]:
        """Paths for the files of one shot. If any is taken, all get the `number`, and so still belong together."""
        places = [(self._directory(it.parent), it.name) for it in wanted]
        is_free = all(caseless(str(parent / _portable(name))) not in self._taken for parent, name in places)
        return [self._take(parent, name, 0 if is_free else number) for parent, name in places]

    def _directory(self, wanted: PurePosixPath) -> PurePosixPath:
        if wanted not in self._directories:
            self._directories[wanted] = self._take(self._directory(wanted.parent), wanted.name, 0)
        return self._directories[wanted]

    def _take(self, parent: PurePosixPath, name: str, number: int) -> PurePosixPath:
        paths = (parent / _portable(name, it) for it in count(number))
        path = next(it for it in paths if caseless(str(it)) not in self._taken)
        self._taken.add(caseless(str(path)))
        return path


def _portable(name: str, number: int = 0) -> str:
    """The number goes before the first dot, so that IMG (7).jpg.xmp is still the sidecar of IMG (7).jpg."""
    name = _UNSAFE.sub("_", readable(name))
    stem, dot, suffixes = f"{'_' if _DEVICE.match(name) else ''}{name}".partition(".")
    tag = f" ({number})" if number else ""
    ending = os.fsencode(dot + suffixes)
    if len(ending) > LONGEST_BYTES // 2:
        ending = ending[-LONGEST_BYTES // 2 :]
    start = os.fsencode(stem)[: LONGEST_BYTES - len(tag) - len(ending)]
    return f"{start.decode(errors='ignore')}{tag}{ending.decode(errors='ignore')}"
