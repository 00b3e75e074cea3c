"""One run of `duplicates --move-to` or `--put-back`, after which the collection agrees with the disk."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from app.duplicates.groups import Options, Survey
from app.upkeep.indexing import IndexRequest, index
from indexer.catalogue.collection import Collection
from indexer.duplicates.clearing import Clearing, Outcome, PuttingBack
from indexer.names import readable
from indexer.progress import Progress, no_progress
from indexer.sync.update import Workforce


class MovedFile(BaseModel):
    source: str
    target: str


class LeftFile(BaseModel):
    file: str
    reason: str


class Moves(BaseModel):
    """`left` are copies that stay by the rules, and `refused` those that were to move and could not."""

    dry_run: bool
    images: int
    moved: list[MovedFile]
    left: list[LeftFile]
    refused: list[LeftFile]

    @classmethod
    def of(cls, outcome: Outcome, dry_run: bool) -> Self:
        return cls(
            dry_run=dry_run,
            images=outcome.images,
            moved=[MovedFile(source=readable(old), target=readable(new)) for old, new in outcome.moved],
            left=[LeftFile(file=readable(file), reason=why) for file, why in outcome.left.items()],
            refused=[LeftFile(file=readable(file), reason=why) for file, why in outcome.refused.items()],
        )


def move_copies(
    collection: Collection,
    directory: Path,
    options: Options,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Moves:
    with _index_lock(collection, dry_run):
        clearing = Clearing(collection, directory, dry_run)
        clearing.catch_up()
        survey = Survey(collection, options, progress=progress, with_trash=True)
        for done, group in enumerate(survey.judged(survey.gathered)):
            progress("Checking" if dry_run else "Moving", done, len(survey.gathered))
            for verdict in group.verdicts:
                file = verdict.member.file
                if verdict.keeper:
                    clearing.clear(file, verdict.keeper.file, survey.attachments)
                elif verdict.stays_because:
                    clearing.outcome.left[Path(file.folder or "", file.path)] = verdict.stays_because
    return Moves.of(clearing.outcome, dry_run)


def put_back(
    collection: Collection,
    directory: Path,
    dry_run: bool = False,
    workforce: Workforce | None = None,
    progress: Progress = no_progress,
) -> Moves:
    with _index_lock(collection, dry_run):
        putting_back = PuttingBack(collection, directory)
        progress("Moving")
        putting_back.return_files(dry_run)
    if not dry_run:
        request = IndexRequest(
            collection.root, sorted(putting_back.folders), workforce=workforce or Workforce()
        )
        if request.folders:
            index(request, progress, wait=True)
        with collection.lock("index"):
            putting_back.finish()
    return Moves.of(putting_back.outcome, dry_run)


def _index_lock(collection: Collection, dry_run: bool) -> AbstractContextManager[None]:
    """No indexer may see a folder while its files are on the move."""
    if dry_run:
        return nullcontext()
    collection.catalogue.require_writable()
    return collection.lock("index")
