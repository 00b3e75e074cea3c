"""Reading what files and their sidecars say, wherever the catalogue is behind. No picture is decoded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexer.annotations import Annotations
from indexer.catalogue import file_rows
from indexer.catalogue.collection import Collection
from indexer.sync.sources import Source


@dataclass(frozen=True)
class Unread:
    """A present file, with its sidecars and their stamp."""

    id: int
    file: Path
    sidecars: tuple[Path, ...] = ()
    stamp: str = ""


@dataclass(frozen=True)
class Reading:
    """`annotations` are None if the file gave none. After a `transient` fault it is read again on the next run."""

    annotations: Annotations | None
    faults: dict[Path, str] = field(default_factory=dict)
    transient: bool = False


def find_unread(collection: Collection, sources: Sequence[Source]) -> list[Unread]:
    found = [
        Unread(id_, collection.original(it)) for id_, it in file_rows.unread_uploads(collection.catalogue)
    ]
    for source in (it for it in sources if it.descriptions):
        for row_id, path, before in file_rows.sidecar_stamps(collection.catalogue, source.folder):
            if path in source.descriptions and (stamp := source.sidecar_stamp(path)) != before:
                sidecars = tuple(source.folder / it.path for it in source.listing.sidecars.get(path, ()))
                found.append(Unread(row_id, source.folder / path, sidecars, stamp))
    return found


def read(unread: Unread) -> Reading:
    """This runs on a worker."""
    from indexer.annotations.sidecars import read_sidecars
    from indexer.media import read_annotations

    errors: dict[Path, Exception] = {}
    try:
        with unread.file.open("rb") as file:
            annotations = read_sidecars(unread.sidecars, read_annotations(file), errors.__setitem__)
    except Exception as error:  # whatever one file provokes must not stop the others
        annotations, errors = None, {unread.file: error}
    faults = {path: getattr(error, "strerror", None) or str(error) for path, error in errors.items()}
    transient = any(isinstance(error, OSError | MemoryError) for error in errors.values())
    return Reading(annotations, faults, transient)
