"""Reading a file's sidecars, and deciding whose word counts."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from indexer.annotations import Annotations
from indexer.annotations.takeout import from_takeout
from indexer.annotations.xmp import MOST_BYTES, from_xmp

_NOTHING = Annotations()


def read_sidecars(
    paths: Iterable[Path],
    embedded: Annotations = _NOTHING,
    on_error: Callable[[Path, Exception], None] | None = None,
) -> Annotations:
    """What the sidecars and the file itself say between them. A bad sidecar says nothing, but to `on_error`.

    XMP wins, an earlier path first. Takeout's place and caption come next, since people edit them in Google
    Photos; its time comes last, since it is in UTC and not the camera's own.
    """
    xmp = takeout = _NOTHING
    for path in paths:
        try:
            with path.open("rb") as file:
                data = file.read(MOST_BYTES)
            if path.suffix.lower() == ".json":
                takeout = takeout.over(from_takeout(data))
            else:
                xmp = xmp.over(from_xmp(data))
        except (OSError, ValueError, RecursionError) as error:
            if on_error:
                on_error(path, error)
    taken_at = embedded.taken_at or takeout.taken_at
    return xmp.over(replace(takeout.joined(embedded), taken_at=taken_at))
