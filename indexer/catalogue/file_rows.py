"""The rows of the folders' files, in whatever state: what an update compares the disk with."""

import json
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from indexer.catalogue.catalogue import Catalogue

UNUSED_CONTENT = """NOT EXISTS (
    SELECT 1 FROM files WHERE content = hash AND (state = 'present' OR state = 'deleted' AND path IS NOT NULL)
)"""


class Known(NamedTuple):
    """A folder's file as the catalogue has it. A missing one has no `path` once another file has taken that."""

    id: int
    folder: Path
    path: str | None
    size: int
    mtime_ns: int | None
    content: str | None
    state: str
    given: str
    failure: str | None
    sidecars: str | None
    """The sidecars' stamp when the annotations were last read, or None if they never were."""

    @property
    def place(self) -> tuple[Path, str | None]:
        return self.folder, self.path

    @property
    def is_expected(self) -> bool:
        """Whether its file is taken to be at its path."""
        return bool(self.path) and self.state != "missing"


def in_folder(catalogue: Catalogue, folder: Path) -> list[Known]:
    return _select(catalogue, "folders.path = ?", os.fsencode(folder))


def id_at(catalogue: Catalogue, folder: Path, path: str) -> int | None:
    found = _select(catalogue, "folders.path = ? AND files.path = ?", os.fsencode(folder), os.fsencode(path))
    return found[0].id if found else None


def present(catalogue: Catalogue) -> list[Known]:
    return _select(catalogue, "state = 'present'")


def sidecar_stamps(catalogue: Catalogue, folder: Path) -> list[tuple[int, str, str | None]]:
    """The id, path and `sidecars` of each present file."""
    sql = """SELECT files.id, files.path, sidecars FROM files JOIN folders ON folders.id = folder
             WHERE folders.path = ? AND state = 'present'"""
    return [(id_, os.fsdecode(path), it) for id_, path, it in catalogue.execute(sql, [os.fsencode(folder)])]


def unread_uploads(catalogue: Catalogue) -> list[tuple[int, str, str]]:
    """The id, content and name of each upload whose annotations have not been read."""
    sql = (
        "SELECT id, content, path FROM files WHERE state = 'present' AND sidecars IS NULL AND +folder IS NULL"
    )
    return [(id_, content, os.fsdecode(name or b"")) for id_, content, name in catalogue.execute(sql)]


def failed(catalogue: Catalogue) -> dict[Path, str]:
    """Why each failed file failed, in order of path. An upload has only its name."""
    rows = catalogue.execute(
        """SELECT folders.path, files.path, failure FROM files LEFT JOIN folders ON folders.id = folder
           WHERE state = 'failed' ORDER BY 1, 2"""
    )
    return {Path(os.fsdecode(folder or b""), os.fsdecode(path)): reason for folder, path, reason in rows}


def with_contents(catalogue: Catalogue, hashes: Collection[str]) -> list[Known]:
    return _select(catalogue, "content IN (SELECT value FROM json_each(?))", json.dumps(list(hashes)))


def just_departed(catalogue: Catalogue) -> list[Known]:
    """Rows of removed files whose content awaits garbage collection."""
    is_left = f"EXISTS (SELECT 1 FROM contents WHERE hash = files.content AND {UNUSED_CONTENT})"
    return _select(catalogue, f"state <> 'present' AND {is_left}")


def sizes(catalogue: Catalogue) -> Iterator[int]:
    """The size of every file whose content is known, including uploads."""
    return (size for (size,) in catalogue.execute("SELECT size FROM files WHERE content IS NOT NULL"))


def count_present(catalogue: Catalogue, folder: Path) -> int:
    sql = (
        "SELECT count(*) FROM files JOIN folders ON folders.id = folder WHERE folders.path = ? AND state = ?"
    )
    return int(catalogue.value(sql, [os.fsencode(folder), "present"]))


def count_failed(catalogue: Catalogue) -> int:
    return int(
        catalogue.value("SELECT count(*) FROM files INDEXED BY files_that_failed WHERE state = 'failed'")
    )


def _select(catalogue: Catalogue, condition: str, *parameters: Any) -> list[Known]:
    folders = {
        id_: Path(os.fsdecode(path)) for id_, path in catalogue.execute("SELECT id, path FROM folders")
    }
    rows = catalogue.execute(
        f"""SELECT files.id, folder, files.path, size, mtime_ns, content, state, given, failure, sidecars
            FROM files JOIN folders ON folders.id = folder WHERE {condition}""",
        parameters,
    )
    return [
        Known(id_, folders[folder], path and os.fsdecode(path), *rest) for id_, folder, path, *rest in rows
    ]
