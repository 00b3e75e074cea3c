"""Reading a file's sidecars, and merging them with what the file itself says."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from indexer.annotations import Annotations
from indexer.annotations.cloud_exports import from_takeout, icloud_dates
from indexer.annotations.date_sources import Date
from indexer.annotations.file_names import date_in_name
from indexer.annotations.xmp import MOST_BYTES, from_xmp

_NOTHING = Annotations()


def read_sidecars(
    paths: Iterable[Path],
    embedded: Annotations = _NOTHING,
    on_error: Callable[[Path, Exception], None] | None = None,
    name: str = "",
) -> Annotations:
    """What a file, its `name` and its sidecars say together. A bad sidecar is skipped, and told to `on_error`.

    XMP wins, an earlier path first. Takeout's place and caption come next, since people edit them in Google
    Photos. Dates have their own order, in `DateSource`.
    """
    xmp = takeout = _NOTHING
    dates = date_in_name(name)
    for path in paths:
        try:
            if path.suffix.lower() == ".csv":
                status = path.stat()
                listed = _photo_details(path, status.st_size, status.st_mtime_ns)
                dates += listed.get(unicodedata.normalize("NFC", name), ())
            elif path.suffix.lower() == ".json":
                takeout = takeout.over(from_takeout(_read(path)))
            else:
                xmp = xmp.over(from_xmp(_read(path), is_sidecar=True))
        except (OSError, ValueError, RecursionError) as error:
            if on_error:
                on_error(path, error)
    return xmp.over(takeout.joined(embedded)).with_dates(dates)


@lru_cache(64)
def _photo_details(path: Path, size: int, mtime_ns: int) -> dict[str, tuple[Date, ...]]:
    """Cached for each version of the file, since it describes a whole folder."""
    return icloud_dates(_read(path))


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MOST_BYTES)
