"""Which of the catalogue's files are really on the disk, as they were indexed."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from indexer.catalogue.collection import Collection
from indexer.catalogue.originals import path_of
from indexer.duplicates.store import Suspect
from indexer.hashing import file_hash
from indexer.names import ByIdentity, Identity, real_path, true_path


def on_disk(collection: Collection, files: Iterable[Suspect]) -> list[Suspect]:
    """In their order. Of several paths to one physical file, only one: without a link if there is such a one."""
    alike: dict[object, list[Suspect]] = defaultdict(list)
    found = []
    for file in files:
        path = path_of(collection, file)
        with suppress(OSError):
            status = path.stat()
            if stat.S_ISREG(status.st_mode) and status.st_size == file.size and _is_same(path, status, file):
                found.append(file)
                # Uploads of the same bytes share one file, and are images of their own all the same.
                if file.folder:
                    alike[file.content, status.st_mtime_ns, status.st_ctime_ns].append(file)
    second_paths = _second_paths(it for it in alike.values() if len(it) > 1)
    return [file for file in found if file.id not in second_paths]


def _second_paths(groups: Iterable[list[Suspect]]) -> set[int]:
    """The ids of those that are the same physical file as another of their group."""
    found, true_folder = set(), cache(true_path)
    for group in groups:
        first = ByIdentity[int]()
        paths = {it.id: true_folder(it.folder) / it.path for it in group if it.folder}
        by_first = defaultdict(list)
        for file_id, path in paths.items():
            by_first[first.setdefault(Identity.of(path), file_id)].append(file_id)
        for same in (it for it in by_first.values() if len(it) > 1):
            found.update(sorted(same, key=lambda it: is_through_link(paths[it]))[1:])
    return found


def is_through_link(path: Path) -> bool:
    """Of a path in an indexed folder, whose own path has no links."""
    return real_path(path) != path


def _is_same(path: Path, status: os.stat_result, file: Suspect) -> bool:
    return file.mtime_ns in (None, status.st_mtime_ns) or file_hash(path) == file.content
