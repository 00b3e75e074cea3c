"""The folders that were last found to agree with the catalogue, so that an update need not compare them again."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from indexer.catalogue.catalogue import Catalogue


@dataclass(frozen=True)
class Settled:
    """All that an update would say of a folder, for as long as what is read of it has this `digest`."""

    digest: str
    unchanged: int
    deleted: int
    failed: dict[str, str]
    """The reason, by path."""
    passed_over: dict[str, int]
    unmatched_rows: list[tuple[int, str]]
    row_faults: list[tuple[int, str]]
    legacy_encoding: str | None


def rows_digest(catalogue: Catalogue) -> str:
    """It changes with any row of any file. The counters follow only those that are present."""
    counters = catalogue.counters()
    others = catalogue.execute(
        """SELECT id, folder, path, size, mtime_ns, state, failure FROM files WHERE state = 'failed' UNION ALL
           SELECT id, folder, path, size, mtime_ns, state, failure FROM files WHERE state = 'deleted'"""
    ).fetchall()
    folders = catalogue.execute("SELECT id, path FROM folders").fetchall()
    state = counters["revision"], counters["frame_edits"], others, folders
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def settled_folders(catalogue: Catalogue, rows: str) -> dict[Path, Settled]:
    """Those that were settled when the rows had this digest."""
    noted = catalogue.get("settled") or {}
    return {Path(folder): Settled(**it) for folder, it in noted.get(rows, {}).items()}


def note_settled(catalogue: Catalogue, rows: str, folders: Mapping[Path, Settled]) -> None:
    everything = settled_folders(catalogue, rows) | dict(folders)
    with catalogue.writing():
        catalogue.put("settled", {rows: {str(folder): asdict(it) for folder, it in everything.items()}})
