"""The SQL of checking, repairing and exporting."""

import sqlite3
from contextlib import closing

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.migrations import lay_out
from indexer.encoding.encoder import Content


def page_damage(catalogue: Catalogue) -> str | None:
    """What SQLite's own check finds wrong."""
    try:
        verdict = catalogue.value("PRAGMA integrity_check(1)")
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    return None if verdict == "ok" else verdict.splitlines()[-1]


def missing_tables(catalogue: Catalogue) -> list[str]:
    """The tables that a new catalogue has and this one lacks."""
    sql = "SELECT name FROM sqlite_master WHERE type = 'table'"
    with closing(sqlite3.connect(":memory:")) as new:
        lay_out(new)
        return sorted(name for (name,) in set(new.execute(sql)) - set(catalogue.execute(sql)))


def orphaned(catalogue: Catalogue) -> dict[str, str]:
    """The tables with rows that should have been deleted with their parent, each with the condition that finds them."""
    references = catalogue.execute(
        """SELECT child.name, "from", "table", (SELECT name FROM pragma_table_info("table") WHERE pk)
           FROM sqlite_master AS child, pragma_foreign_key_list(child.name)
           WHERE child.type = 'table' AND on_delete = 'CASCADE' """
    ).fetchall()
    conditions = [
        (table, f"{column} NOT IN (SELECT {key} FROM {parent})") for table, column, parent, key in references
    ]
    return {
        table: it for table, it in conditions if catalogue.value(f"SELECT 1 FROM {table} WHERE {it} LIMIT 1")
    }


def drop_orphans(catalogue: Catalogue) -> None:
    with catalogue.writing():
        while found := orphaned(catalogue):
            for table, condition in found.items():
                catalogue.execute(f"DELETE FROM {table} WHERE {condition}")


def damaged_contents(catalogue: Catalogue) -> set[str]:
    """The hashes of present files whose frames, encodings or thumbnails are missing or malformed."""
    frameless = """SELECT content FROM files WHERE state = 'present'
                   AND NOT EXISTS (SELECT 1 FROM frames WHERE frames.content = files.content)"""
    damaged = {row[0] for row in catalogue.execute(frameless)}
    frame_ids = catalogue.execute(
        """SELECT id, content, substr(jpeg, -2) = x'FFD9', length(features) FROM frames
           LEFT JOIN thumbnails ON thumbnails.frame = id LEFT JOIN encodings ON encodings.frame = id"""
    )
    usual = catalogue.value(
        "SELECT length(features) FROM encodings GROUP BY 1 ORDER BY count(*) DESC, 1 DESC"
    )
    for frame_id, content, has_thumbnail, length in frame_ids:
        if not (has_thumbnail and length and length == usual and _decodes(catalogue, frame_id)):
            damaged.add(content)
    return damaged


def count_images(catalogue: Catalogue) -> int:
    return int(catalogue.value("SELECT count(*) FROM files WHERE state = 'present'"))


def annotated(catalogue: Catalogue, image_id: int) -> str:
    """What an image's file and sidecars said when they were last read, as JSON."""
    return str(catalogue.value("SELECT annotated FROM files WHERE id = ?", [image_id]))


def replace_content(catalogue: Catalogue, damaged: str, encoded: Content | None) -> None:
    """Without a new encoding, its images count as failed until `index` finds their file."""
    with catalogue.writing():
        if encoded:
            contents.renew(catalogue, encoded)
            return
        catalogue.execute(
            """UPDATE files SET state = 'failed', failure = 'Its encoding was damaged.'
               WHERE content = ? AND state = 'present'""",
            [damaged],
        )
        # Last, so that the update above has listed its frames in `changes`.
        catalogue.execute("DELETE FROM contents WHERE hash = ?", [damaged])


def retry_failed_and_recount(catalogue: Catalogue) -> None:
    with catalogue.writing():
        # With no time recorded, a file looks changed to the next `index`.
        catalogue.execute("UPDATE files SET mtime_ns = NULL WHERE state = 'failed'")
        catalogue.put("images", count_images(catalogue))


def _decodes(catalogue: Catalogue, frame_id: int) -> bool:
    try:
        features = [it.appearance.features for _, it in contents.encodings(catalogue, np.array([frame_id]))]
    except (ValueError, TypeError):
        return False
    return bool(np.isfinite(features).all())
