"""The status of the indexer's current or last run, in a file that a server in another process reads."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Self

from indexer.durable import rename
from indexer.names import readable
from indexer.progress import Progress
from indexer.sync.plan import Plan

FILE = ".standing.json"
SAVE_EVERY_S = 0.5
MOST_FAULTS = 100


@dataclass(frozen=True)
class IndexStatus:
    stage: str | None = None
    done: int = 0
    total: int = 0
    fault: str | None = None
    held_removals: dict[str, int] = field(default_factory=dict)
    manifest_faults: list[dict[str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, plan: Plan) -> Self:
        held = {readable(folder): count for folder, count in plan.held_back.items()}
        return cls(held_removals=held, manifest_faults=list(islice(_manifest_faults(plan), MOST_FAULTS)))

    @classmethod
    def read(cls, root: Path) -> Self:
        with suppress(OSError, ValueError):
            return cls(**json.loads((root / FILE).read_bytes()))
        return cls()

    def save(self, root: Path) -> None:
        """Errors such as a full disk are ignored: nothing depends on this file."""
        if self != self.read(root):
            with suppress(OSError):
                draft = root / f"{FILE}.draft"
                draft.write_text(json.dumps(asdict(self)))
                rename(draft, root / FILE)


@contextmanager
def reporting(root: Path, progress: Progress) -> Iterator[Progress]:
    """Wrap `progress` so that it is saved too, as is any error that ends the block."""
    before, saved_at = IndexStatus.read(root), 0.0

    def report(stage: str, done: int = 0, total: int = 0) -> None:
        nonlocal saved_at
        progress(stage, done, total)
        if not done or time.monotonic() - saved_at >= SAVE_EVERY_S:
            replace(before, stage=stage, done=done, total=total, fault=None).save(root)
            saved_at = time.monotonic()

    try:
        yield report
    except Exception as error:
        replace(before, fault=readable(str(error))).save(root)
        raise


def _manifest_faults(plan: Plan) -> Iterator[dict[str, str]]:
    for source in plan.sources:
        if source.manifest_missing:
            yield {"path": readable(source.manifest or ""), "reason": "It is missing."}
        for report in source.reports:
            reasons = [f"Row {line}: {cause}" for line, cause in report.faults]
            reasons += [f"Row {line} matches no file: {path}" for line, path in report.unmatched_rows]
            yield from ({"path": readable(source.folder / report.path), "reason": it} for it in reasons)
