"""Mending a collection that holds one folder under two names, such as ~/Pictures and ~/pictures on a Mac."""

import os
from functools import partial
from pathlib import Path

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.file_writes import FileWriter
from indexer.catalogue.folders import known_folders
from indexer.names import Paths, true_path


def merge_second_names(catalogue: Catalogue) -> None:
    """Each file is left with one row, in the innermost folder under its first name. The caller holds the index lock."""
    folders, first_names = known_folders(catalogue), Paths()
    for path, folder in folders.items():
        if (first := first_names.add(path)) != path:
            _hand_over(catalogue, folder.id, "", folders[first].id)
            with catalogue.writing():
                catalogue.execute(
                    "UPDATE files SET folder = ? WHERE folder = ?", [folders[first].id, folder.id]
                )  # the rows without a path
                catalogue.execute("DELETE FROM folders WHERE id = ?", [folder.id])
    for path, folder in known_folders(catalogue).items():
        for outer, way_down in first_names.around(path):
            if way_down.parts:
                listed = Path(*true_path(path).parts[-len(way_down.parts) :])
                _hand_over(catalogue, folders[outer].id, f"{listed.as_posix()}/", folder.id)


def _hand_over(catalogue: Catalogue, giver: int, prefix: str, taker: int) -> None:
    """The giver's rows whose path has the prefix."""
    start = os.fsencode(prefix)
    sql = "SELECT id, substr(path, ?) FROM files WHERE folder = ? AND path BETWEEN ? AND ?"
    rows = catalogue.execute(sql, [len(start) + 1, giver, start, start + b"\xff\xff"]).fetchall()
    catalogue.write_each(rows, partial(_move, catalogue, taker))


def _move(catalogue: Catalogue, folder: int, row: tuple[int, bytes]) -> None:
    """Of two rows for one file, the older stays, unless it is not shown. It gains the other's corrections."""
    row_id, path = row
    sql = "SELECT id FROM files WHERE id = ? OR path = ? AND folder = ? ORDER BY state <> 'present', id"
    (kept,), *others = catalogue.execute(sql, [row_id, path, folder]).fetchall()
    for (other,) in others:
        writer = FileWriter(catalogue)
        writer.depart(other, keeps_path=False)  # which frees its key
        writer.bequeath(other, kept)
        catalogue.execute("DELETE FROM files WHERE id = ?", [other])
    catalogue.execute("UPDATE files SET folder = ?, path = ? WHERE id = ?", [folder, path, kept])
