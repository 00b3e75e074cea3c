"""The folders that a collection follows, and the options remembered for each."""

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.correction_transfer import transfer
from indexer.catalogue.file_writes import FileWriter
from indexer.errors import CollectionError
from indexer.names import Paths, readable, true_path


@dataclass(frozen=True)
class FolderOptions:
    manifest: str | None = None
    """A path, absolute or within the folder. None looks for the default, and "" uses none."""
    labels: Literal["folder", "none"] = "folder"
    exclude: list[str] = field(default_factory=list)
    pdf: bool = False


@dataclass(frozen=True)
class Folder:
    id: int
    options: FolderOptions


def known_folders(catalogue: Catalogue) -> dict[Path, Folder]:
    rows = catalogue.execute("SELECT path, id, options FROM folders ORDER BY id")
    return {
        Path(os.fsdecode(path)): Folder(id_, FolderOptions(**json.loads(options)))
        for path, id_, options in rows
    }


def subfolder_names(catalogue: Catalogue) -> dict[Path, str]:
    """For each indexed folder, the subfolder that mirrors it in a directory outside. A lone folder's is "".

    Folders whose names differ only in case also get their ids, since many drives ignore case.
    """
    folders = known_folders(catalogue)
    if len(folders) == 1:
        return dict.fromkeys(folders, "")
    counts = Counter(path.name.casefold() for path in folders)
    return {
        path: f"{path.name}-{folder.id}" if counts[path.name.casefold()] > 1 else path.name
        for path, folder in folders.items()
    }


def remember(catalogue: Catalogue, folder: Path, options: FolderOptions) -> None:
    path, stored = os.fsencode(folder), json.dumps(vars(options))
    if stored != catalogue.value("SELECT options FROM folders WHERE path = ?", [path]):
        with catalogue.writing():
            catalogue.execute(
                """INSERT INTO folders (path, options) VALUES (?, ?)
                   ON CONFLICT (path) DO UPDATE SET options = excluded.options""",
                [path, stored],
            )


def stacks(catalogue: Catalogue, folder: Path) -> dict[str, bool]:
    """For each pair of files named alike, whether the last scan found them to be one shot."""
    found: dict[str, bool] = json.loads(
        catalogue.value("SELECT stacks FROM folders WHERE path = ?", [os.fsencode(folder)]) or "{}"
    )
    return found


def remember_stacks(catalogue: Catalogue, folder: Path, verdicts: dict[str, bool]) -> None:
    with catalogue.writing():
        catalogue.execute(
            "UPDATE folders SET stacks = ? WHERE path = ?", [json.dumps(verdicts), os.fsencode(folder)]
        )


def retire(catalogue: Catalogue, old: int, new: int) -> None:
    """Drop a folder whose images have all moved to another, and move its rows of missing files there too."""
    with catalogue.writing():
        if not catalogue.value("SELECT 1 FROM files WHERE folder = ? AND state = 'present' LIMIT 1", [old]):
            catalogue.execute("DELETE FROM files WHERE folder = ? AND state = 'failed'", [old])
            catalogue.execute("UPDATE files SET folder = ?, path = NULL WHERE folder = ?", [new, old])
            catalogue.execute("DELETE FROM folders WHERE id = ?", [old])


def forget_folder(catalogue: Catalogue, folder: Path) -> int:
    """Drop a folder's images and corrections. Returns how many images went. The caller holds the index lock."""
    folder_id = _find(catalogue, folder).id
    # Deleted ones last: if this is cut short, the next `index` must not bring them back.
    sql = "SELECT id, state FROM files WHERE folder = ? ORDER BY state = 'deleted'"
    rows = catalogue.execute(sql, [folder_id]).fetchall()
    catalogue.write_each(rows, lambda row: catalogue.execute("DELETE FROM files WHERE id = ?", row[:1]))
    with catalogue.writing():
        catalogue.execute("DELETE FROM folders WHERE id = ?", [folder_id])
    return sum(state == "present" for _, state in rows)


def relink(catalogue: Catalogue, old: Path, new: Path) -> list[Path]:
    """Follow every folder at or below `old` to the same place below `new`. Returns their new paths.

    The caller holds the index lock.
    """
    new = true_path(new)

    def moved(path: Path) -> Path | None:
        return next((new / relative for _, relative in Paths([old]).around(path)), None)

    with catalogue.writing():
        folders = known_folders(catalogue)
        moves = {path: target for path in folders if (target := moved(path))}
        if not moves:
            _find(catalogue, old)
        everything, staying = Paths(folders), Paths(folders.keys() - moves.keys())
        for path, target in moves.items():
            if not target.is_dir():
                raise CollectionError(f"{readable(target)} is not a folder.")
            if everything.find(target) not in (None, path):
                raise CollectionError(
                    f"{readable(target)} is in the collection already. `lookalike forget` one of the two."
                )
            if outer := staying.holding(target):
                raise CollectionError(f"{readable(target)} is part of {readable(outer)}, which is indexed.")
            options = vars(folders[path].options).copy()
            if (manifest := Path(options["manifest"] or "")).is_absolute() and (
                within := moved(manifest.parent)
            ):
                options["manifest"] = str(within / manifest.name)
            catalogue.execute(
                "UPDATE folders SET path = ?, options = ? WHERE id = ?",
                [os.fsencode(target), json.dumps(options), folders[path].id],
            )
    return list(moves.values())


def _find(catalogue: Catalogue, folder: Path) -> Folder:
    folders = known_folders(catalogue)
    if found := Paths(folders).find(folder):
        return folders[found]
    names = ", ".join(map(readable, folders)) or "none"
    raise CollectionError(f"{readable(folder)} is not one of the collection's folders, which are: {names}.")


def merge_aliases(catalogue: Catalogue) -> None:
    """Merge folders that are known under two names, such as ~/Pictures and ~/pictures on a Mac.

    Each file keeps one row, in the innermost folder under its first name. The caller holds the index lock.
    """
    folders, first_names = known_folders(catalogue), Paths()
    for path, folder in folders.items():
        if (first := first_names.add(path)) != path:
            _move_rows(catalogue, folder.id, "", folders[first].id)
            with catalogue.writing():
                catalogue.execute(
                    "UPDATE files SET folder = ? WHERE folder = ?", [folders[first].id, folder.id]
                )  # the rows without a path
                catalogue.execute("DELETE FROM folders WHERE id = ?", [folder.id])
    for path, folder in known_folders(catalogue).items():
        for outer, relative in first_names.around(path):
            if relative.parts:
                listed = Path(*true_path(path).parts[-len(relative.parts) :])
                _move_rows(catalogue, folders[outer].id, f"{listed.as_posix()}/", folder.id)


def _move_rows(catalogue: Catalogue, source: int, prefix: str, target: int) -> None:
    """Move the rows whose path has the prefix from one folder to another."""
    start = os.fsencode(prefix)
    sql = "SELECT id, substr(path, ?) FROM files WHERE folder = ? AND path BETWEEN ? AND ?"
    rows = catalogue.execute(sql, [len(start) + 1, source, start, start + b"\xff\xff"]).fetchall()
    catalogue.write_each(rows, partial(_move_row, catalogue, target))


def _move_row(catalogue: Catalogue, folder: int, row: tuple[int, bytes]) -> None:
    """Of two rows for one file, the older stays, unless it is not shown. It gains the other's corrections."""
    row_id, path = row
    sql = "SELECT id FROM files WHERE id = ? OR path = ? AND folder = ? ORDER BY state <> 'present', id"
    (kept,), *others = catalogue.execute(sql, [row_id, path, folder]).fetchall()
    for (other,) in others:
        FileWriter(catalogue).depart(other, keeps_path=False)  # which frees its key
        transfer(catalogue, other, kept, is_same_file=True)
        catalogue.execute("DELETE FROM files WHERE id = ?", [other])
    catalogue.execute("UPDATE files SET folder = ?, path = ? WHERE id = ?", [folder, path, kept])
