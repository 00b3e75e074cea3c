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
    """A present file to read, with its sidecars and their stamp. An upload is not stored under its `name`."""

    id: int
    file: Path
    name: str
    sidecars: tuple[Path, ...] = ()
    stamp: str = ""


@dataclass(frozen=True)
class Reading:
    """The outcome of reading a file. After a `transient` fault it is read again on the next run."""

    annotations: Annotations | None
    """None if the file could not be read."""
    faults: dict[Path, str] = field(default_factory=dict)
    transient: bool = False


def find_unread(collection: Collection, sources: Sequence[Source]) -> list[Unread]:
    found = [
        Unread(id_, collection.original(content), name)
        for id_, content, name in file_rows.unread_uploads(collection.catalogue)
    ]
    for source in (it for it in sources if it.descriptions):
        for row_id, path, before in file_rows.sidecar_stamps(collection.catalogue, source.folder):
            if path in source.descriptions and (stamp := source.sidecar_stamp(path)) != before:
                sidecars = tuple(source.folder / it.path for it in source.listing.described_by(path))
                found.append(Unread(row_id, source.folder / path, path.rpartition("/")[2], sidecars, stamp))
    return found


def read(unread: Unread) -> Reading:
    """Read one file and its sidecars, on a worker."""
    from indexer.annotations.sidecars import read_sidecars
    from indexer.media import read_annotations

    errors: dict[Path, Exception] = {}
    try:
        with unread.file.open("rb") as file:
            annotations = read_sidecars(
                unread.sidecars, read_annotations(file), errors.__setitem__, unread.name
            )
    except Exception as error:  # whatever one file provokes must not stop the others
        annotations, errors = None, {unread.file: error}
    faults = {path: getattr(error, "strerror", None) or str(error) for path, error in errors.items()}
    transient = any(isinstance(error, OSError | MemoryError) for error in errors.values())
    return Reading(annotations, faults, transient)
