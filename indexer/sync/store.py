"""An update's own SQL: the cache of unchanged folders, and the corrections that a manifest overrides."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.correction_transfer import corrections
from indexer.catalogue.file_rows import Known


@dataclass(frozen=True)
class ManifestReport:
    """What there is to say of a manifest that was read. Rows are known by their numbers."""

    path: str
    """Absolute, or within the folder."""
    unmatched_rows: list[tuple[int, str]]
    faults: list[tuple[int, str]]
    legacy_encoding: str | None


@dataclass(frozen=True)
class CachedScan:
    """What an update would report of a folder, for as long as its files and manifests have this `digest`."""

    digest: str
    unchanged: int
    deleted: int
    failed: dict[str, str]
    """The reason, by path."""
    passed_over: dict[str, int]
    reports: list[ManifestReport]


def rows_digest(catalogue: Catalogue) -> str:
    """A hash that changes with any file's row. The catalogue's counters follow only the present files."""
    counters = catalogue.counters()
    others = catalogue.execute(
        """SELECT id, folder, path, size, mtime_ns, state, failure FROM files WHERE state = 'failed' UNION ALL
           SELECT id, folder, path, size, mtime_ns, state, failure FROM files WHERE state = 'deleted'"""
    ).fetchall()
    folders = catalogue.execute("SELECT id, path FROM folders").fetchall()
    state = counters["revision"], counters["frame_edits"], others, folders
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def cached_scans(catalogue: Catalogue, rows: str) -> dict[Path, CachedScan]:
    """The scans that were cached while the rows had this digest."""
    saved = (catalogue.get("scan_cache") or {}).get(rows, {})
    return {
        Path(folder): CachedScan(**scan | {"reports": [ManifestReport(**it) for it in scan["reports"]]})
        for folder, scan in saved.items()
    }


def save_scans(catalogue: Catalogue, rows: str, scans: Mapping[Path, CachedScan]) -> None:
    everything = cached_scans(catalogue, rows) | dict(scans)
    with catalogue.writing():
        catalogue.put("scan_cache", {rows: {str(folder): asdict(it) for folder, it in everything.items()}})


def drop_overridden_corrections(
    catalogue: Catalogue, row: Known, given: str, columns: Collection[str]
) -> None:
    """Within a transaction: drop the correction of each cell that has changed in a file's manifest row.

    A row that comes or goes, or a column that goes, changes no cell. So a first manifest undoes no correction.
    """
    old, new = json.loads(row.given), json.loads(given)
    if old.keys() <= {"label"} or not (corrected := corrections(catalogue, row.id)):
        return
    for field in ("label",), ("lat", "lon"), ("taken_at",), ("tags",):
        if field[0] in columns and any(old.get(it) != new.get(it) for it in field):
            for key in *field, f"proposed_{field[0]}":
                corrected.pop(key, None)
    before, after = old.get("metadata", {}), new.get("metadata", {})
    for key in before.keys() | after.keys():
        if f"metadata.{key}" in columns and before.get(key) != after.get(key):
            corrected.get("metadata_patch", {}).pop(key, None)
            if "metadata" in corrected:  # it was replaced whole, and so hides the manifest's
                corrected["metadata"].pop(key, None)
                corrected["metadata"] |= {key: after[key]} if key in after else {}
    if not corrected.get("metadata_patch"):
        corrected.pop("metadata_patch", None)
    catalogue.execute("UPDATE files SET corrected = ? WHERE id = ?", [json.dumps(corrected), row.id])
