"""`export --files`: copies of the originals, with their sidecars and stacked files, in their folders' layout."""

import errno
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from indexer.catalogue import originals
from indexer.catalogue.collection import Collection
from indexer.catalogue.folders import subfolder_names
from indexer.catalogue.records import Record
from indexer.durable import entries
from indexer.errors import CollectionError
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.maintenance.export import new_file, require_images, require_outside
from indexer.maintenance.portable_names import PortableNames, natural_path
from indexer.names import readable
from indexer.progress import Progress, no_progress
from indexer.scanning.attachments import Attachments

# These are the target's faults, and would hit every later file too.
_FATAL = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


@dataclass
class FileExport:
    images: int = 0
    attachments: int = 0
    skipped: dict[Path, str] = field(default_factory=dict)
    """Why each of these files was not copied."""


def export_files(
    collection: Collection, directory: Path, filters: Filters = EVERYTHING, progress: Progress = no_progress
) -> FileExport:
    """Copy the files as they are now, with their times, into a new or empty directory."""
    catalogue, result = collection.catalogue, FileExport()
    total = require_images(catalogue, filters)
    require_outside(catalogue, [directory])
    if entries(directory):
        raise CollectionError(f"{readable(directory)} is not empty. Name a new place.")
    directory.mkdir(parents=True, exist_ok=True)
    subfolders, attachments, names = subfolder_names(catalogue), Attachments(catalogue), PortableNames()
    copied: set[Path] = set()  # a sidecar may belong to several images
    for done, image in enumerate(filtered.every_image(catalogue, filters)):
        progress("Copying", done, total)
        original, path = originals.path_of(collection, image), natural_path(image, subfolders)
        others = [it for it in _attached(attachments, image) if it not in copied]
        wanted = [_beside(path, os.path.relpath(it, original.parent)) for it in others]
        own, *theirs = names.claim([path, *wanted], image.id)
        if _copy(original, directory / own, result):
            result.images += 1
            result.attachments += sum(
                _copy(a, directory / b, result) for a, b in zip(others, theirs, strict=True)
            )
            copied.update(others)
    return result


def _attached(attachments: Attachments, image: Record) -> list[Path]:
    if not image.folder or not os.path.lexists(image.folder / image.path):
        return []
    shot = image.folder, image.path
    return [it.file for it in (*attachments.companions(*shot), *attachments.all_sidecars(*shot))]


def _beside(path: PurePosixPath, relative: str) -> PurePosixPath:
    """A stacked file may lie in a neighbouring folder, as ../RAW/IMG_1.CR2 does."""
    return PurePosixPath(Path(os.path.normpath(path.parent / relative)).as_posix())


def _copy(source: Path, target: Path, result: FileExport) -> bool:
    try:
        status = source.stat()
        target.parent.mkdir(parents=True, exist_ok=True)
        with new_file(target) as draft:
            shutil.copyfile(source, draft)
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
    except OSError as error:
        if error.errno in _FATAL:
            raise
        result.skipped[source] = error.strerror or str(error)
        return False
    return True
