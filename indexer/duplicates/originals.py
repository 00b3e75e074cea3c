"""The originals of possible copies: which are on the disk, and reading one at full size."""

import io
import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from indexer.catalogue.collection import Collection
from indexer.catalogue.originals import path_of
from indexer.duplicates.store import IndexedFile
from indexer.hashing import content_hash, file_hash
from indexer.media import MediaError, OverBudget, read_picture
from indexer.media.formats import HEAD_BYTES, format_of
from indexer.media.orientation import orientation_of
from indexer.media.source import decoding
from indexer.media.stills import open_image
from indexer.names import ByIdentity, Identity, real_path, true_path
from models.duplicates.copies import Original
from models.duplicates.placement import Turn
from models.duplicates.provenance import Quantisation

# A larger picture is compared at this many pixels: an A4 page at 400 dots an inch. More costs time and memory.
MOST_COMPARED_PIXELS = 16_000_000
# One whose decoder would hold more than this is not compared.
PIXEL_BUDGET = 128_000_000

# By EXIF orientation, from the upright picture back to the stored one.
_STORED = {
    1: Turn(),
    2: Turn(left_right=True),
    3: Turn(left_right=True, top_bottom=True),
    4: Turn(top_bottom=True),
    5: Turn(transposed=True),
    6: Turn(transposed=True, top_bottom=True),
    7: Turn(transposed=True, left_right=True, top_bottom=True),
    8: Turn(transposed=True, left_right=True),
}


class OutOfReach(Exception):
    """The file cannot be read just now, or is no longer what was indexed."""


def on_disk(collection: Collection, files: Iterable[IndexedFile]) -> list[IndexedFile]:
    """The files that are on the disk as they were indexed. Of several paths to one file, the one without a link."""
    alike: dict[object, list[IndexedFile]] = defaultdict(list)
    found = []
    for file in files:
        path = path_of(collection, file)
        with suppress(OSError):
            status = path.stat()
            if (
                stat.S_ISREG(status.st_mode)
                and status.st_size == file.size
                and _is_unchanged(path, status, file)
            ):
                found.append(file)
                # Uploads of the same bytes share one file, and are images of their own all the same.
                if file.folder:
                    alike[file.content, status.st_mtime_ns, status.st_ctime_ns].append(file)
    second_paths = _second_paths(it for it in alike.values() if len(it) > 1)
    return [file for file in found if file.id not in second_paths]


def _second_paths(groups: Iterable[list[IndexedFile]]) -> set[int]:
    """The ids of those that are the same physical file as another of their group."""
    found, true_folder = set(), cache(true_path)
    for group in groups:
        first = ByIdentity[int]()
        paths = {it.id: true_folder(it.folder) / it.path for it in group if it.folder}
        by_first = defaultdict(list)
        for file_id, path in paths.items():
            by_first[first.setdefault(Identity.of(path), file_id)].append(file_id)
        for same in (it for it in by_first.values() if len(it) > 1):
            found.update(sorted(same, key=lambda it: is_through_link(paths[it]))[1:])
    return found


def is_through_link(path: Path) -> bool:
    """Whether a path within an indexed folder has a link in it. The folder's own path has none."""
    return real_path(path) != path


def _is_unchanged(path: Path, status: os.stat_result, file: IndexedFile) -> bool:
    return file.mtime_ns in (None, status.st_mtime_ns) or file_hash(path) == file.content


def open_original(path: Path, content: str, width: int, height: int) -> Original | None:
    """None for a picture that cannot be compared, as an animation."""
    try:
        with path.open("rb") as file:
            if content_hash(file) != content:
                raise OutOfReach
            scale = min(1, MOST_COMPARED_PIXELS / (width * height)) ** 0.5
            return _decode(file, int(scale * max(width, height)))
    except (OSError, MemoryError) as error:
        raise OutOfReach from error
    except (MediaError, OverBudget):
        return None


def _decode(file: io.BufferedReader, side: int) -> Original | None:
    picture = read_picture(file, side, pixel_budget=PIXEL_BUDGET)
    file.seek(0)
    format_, quantisation = format_of(file.read(HEAD_BYTES)) or "", None
    if format_ in ("JPEG", "PNG", "GIF", "WEBP", "AVIF"):
        with decoding(file) as source:
            image = open_image(source, format_)
            if format_ != "JPEG" and getattr(image, "is_animated", False):
                return None
            if (tables := getattr(image, "quantization", None)) and picture.width == picture.pixels.shape[1]:
                steps = np.array(tables[min(tables)], np.float32).reshape(8, 8).clip(1)
                quantisation = Quantisation(steps, _STORED[orientation_of(image)])
    size = file.seek(0, io.SEEK_END)
    return Original(picture.pixels, picture.width, picture.height, size, quantisation)
