"""Which collection a command works on when none is named.

`index` gathers folders in the default collection, while `serve FOLDER` must show that folder alone. They share
a collection wherever both can hold, and otherwise lend each other their encodings.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from indexer.catalogue.collection import Collection, is_served
from indexer.catalogue.folders import known_folders
from indexer.filters import store as filtered
from indexer.names import Paths, is_same, true_path

_ORIGIN = ".own-collection"


def default_collection() -> Path:
    return _data_directory() / "collection"


def own_collection(folder: Path) -> Path:
    """Where a folder is kept apart from all others."""
    typed, true = (
        _data_directory() / "folders" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
        for path in (folder.resolve(), true_path(folder))
    )
    return typed if Collection.exists(typed) else true  # version 0.1 went by what was typed


def own_collections() -> list[Path]:
    """The last to be served first."""
    roots = [root for root in (_data_directory() / "folders").glob("*") if Collection.exists(root)]
    return sorted(roots, key=_served_at, reverse=True)


def demo_directory() -> Path:
    return _data_directory() / "demo"


def is_in_data_directory(root: Path) -> bool:
    return root.is_relative_to(_data_directory())


def named(path: Path) -> Path:
    """`--collection` takes a served folder for that folder's own collection."""
    is_served = path.is_dir() and not Collection.exists(path) and Collection.exists(own_collection(path))
    return own_collection(path) if is_served else path


def current() -> Path:
    """For a command that is given no folder."""
    return (
        default_collection() if _default_is_in_use() else next(iter(own_collections()), default_collection())
    )


def to_serve(folder: Path) -> Path:
    own, default = own_collection(folder), default_collection()
    is_alone = {is_same(folder, it) for it in folders_in(default)} == {True}
    return default if is_alone and not Collection.exists(own) else own


def to_index(folders: Sequence[Path]) -> Path:
    default = default_collection()
    if not folders:
        return current()
    if len(folders) == 1 and not Paths(folders_in(default)).find(folders[0]):
        own = own_collection(folders[0])
        if is_served(default, only_alone=True) if _default_is_in_use() else Collection.exists(own):
            return own
    return default


def to_restore(backup: Path) -> Path:
    """Where the backup came from, if that was a served folder's own collection."""
    name = (backup / _ORIGIN).read_text() if (backup / _ORIGIN).is_file() else ""
    return _data_directory() / "folders" / name if name.isalnum() else default_collection()


def note_backup(root: Path, backup: Path) -> None:
    if root.parent == (_data_directory() / "folders").resolve():
        (backup / _ORIGIN).write_text(root.name)


def lenders(root: Path) -> list[Path]:
    """The other collections that may have encoded the same files. One named by the user stands apart."""
    everyone = [default_collection(), *own_collections()]
    return [it for it in everyone if it != root and Collection.exists(it)] if root in everyone else []


def note_serving(root: Path) -> None:
    if root in own_collections():
        (root / ".served").touch()


def folders_in(root: Path) -> list[Path]:
    return list(known_folders(Collection(root).catalogue)) if Collection.exists(root) else []


def _default_is_in_use() -> bool:
    root = default_collection()
    return Collection.exists(root) and bool(folders_in(root) or filtered.count(Collection(root).catalogue))


def _served_at(root: Path) -> float:
    with suppress(FileNotFoundError):
        return (root / ".served").stat().st_mtime
    return 0


def _data_directory() -> Path:
    return user_data_path("lookalike", appauthor=False)
