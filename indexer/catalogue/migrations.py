"""The catalogue's format, and the steps that bring each released format to the next.

A step reads nothing outside the collection, keeps every id, and spells out its own values, since today's
constants may change. What only the photos can supply it leaves empty, for the next `index` to fill in.
"""

import json
import re
import sqlite3
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _to_format_2(connection: sqlite3.Connection, root: Path) -> None:
    _run_script(connection, "to_format_2.sql")
    state = {key: json.loads(value) for key, value in connection.execute("SELECT * FROM state")}
    [(frames,)] = connection.execute("SELECT count(*) FROM frames")
    changed = {
        "preset": _preset_of_format_1(connection, root),
        "identity": uuid.uuid4().hex,
        "frame_edits": frames,
        "published": _pieces_of_format_1(state.get("published") or {}),
        "caught_up": None,
        "migrated": True,
    }
    connection.executemany(
        "REPLACE INTO state VALUES (?, ?)", [(k, json.dumps(v)) for k, v in changed.items()]
    )


def _preset_of_format_1(connection: sqlite3.Connection, root: Path) -> dict[str, Any]:
    """Format 1 recorded no preset. Its encodings show which it was, even where the model's files are lost."""
    encoded = connection.execute("SELECT patch_rows FROM encodings LIMIT 1").fetchone()
    if encoded[0] if encoded else (root / "model" / "dino.onnx").exists():
        own = {"name": "hybrid", "backbone": "facebook/dinov2-small", "patches": 144, "dense_words": 0}
    else:
        own = {"name": "sift", "backbone": None, "patches": 0, "dense_words": 1024}
    return own | {"embedding_size": 384, "side": 480, "keypoint_area": 288 * 216, "most_keypoints": 450}


def _pieces_of_format_1(published: dict[str, Any]) -> dict[str, Any]:
    """Format 1's segments, as a published piece. The other indexes are quick to rebuild."""
    if not published.get("vocabulary"):
        return {}
    notes = {name: published[name] for name in ("trained_for", "trained_at")}
    return {
        "segments": {
            "names": [published["vocabulary"], *published["segments"]],
            "notes": notes | {"last_frame_id": published["last_frame"]},
        }
    }


def _to_format_3(connection: sqlite3.Connection, root: Path) -> None:
    _run_script(connection, "to_format_3.sql")


# The first leads from format 1 to format 2.
STEPS: list[Callable[[sqlite3.Connection, Path], None]] = [_to_format_2, _to_format_3]
FORMAT_VERSION = len(STEPS) + 1


def lay_out(connection: sqlite3.Connection) -> None:
    """Within a transaction: an empty catalogue of today's format."""
    _run_script(connection, "schema.sql")
    _finish(connection)


def migrate(connection: sqlite3.Connection, root: Path) -> None:
    """Within a transaction: bring a catalogue to today's format. Indexes and triggers are dropped first."""
    [(version,)] = connection.execute("PRAGMA user_version")
    if version >= FORMAT_VERSION:  # another process was quicker
        return
    extras = "SELECT type, name FROM sqlite_schema WHERE type <> 'table' AND sql IS NOT NULL"
    for kind, name in connection.execute(extras).fetchall():
        connection.execute(f'DROP {kind} IF EXISTS "{name}"')
    for step in STEPS[version - 1 :]:
        step(connection, root)
    _finish(connection)


def lookup_tables() -> list[str]:
    """The tables that only repeat what others hold, for speed."""
    return re.findall(r"^CREATE (?:VIRTUAL )?TABLE (\w+)", _script("lookups.sql"), re.MULTILINE)


def _script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _finish(connection: sqlite3.Connection) -> None:
    _run_script(connection, "lookups.sql")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _run_script(connection: sqlite3.Connection, name: str) -> None:
    """Run a script a statement at a time, as `executescript` would commit first."""
    statement = ""
    for line in _script(name).splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""
