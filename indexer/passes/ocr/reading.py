"""Reading the words of frames from their original files, in worker processes."""

import math
import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from indexer.catalogue.originals import readable_file
from indexer.catalogue.pass_state import PendingFrame
from indexer.hashing import content_hash
from indexer.media import MediaError, read_picture
from indexer.media.decoder import read_within
from indexer.media.formats import HEAD_BYTES, format_of
from indexer.passes import executor
from indexer.passes.base import PassContext
from indexer.passes.ocr import store
from indexer.passes.ocr.store import StoredLine
from models.arrays import Floats

if TYPE_CHECKING:
    from models.ocr.reader import Reader

# A larger picture is shrunk to these. OpenCV cannot warp one whose side is much longer.
MOST_PIXELS = 20_000_000
LONGEST_SIDE = 32_000
# A PDF's page with fewer characters of its own, such as a stamped number, is taken for a scan and read.
LEAST_OWN_CHARACTERS = 40
# On Linux a worker may reserve so much, and so much more for each pixel of the original.
BASE_BYTES = 2_000_000_000
BYTES_A_PIXEL = 16


@dataclass(frozen=True)
class Page:
    """One frame of a file, which must still have the hash `content`."""

    file: Path
    content: str
    position: int
    width: int
    height: int


def read_frames(
    context: PassContext, frames: Sequence[PendingFrame]
) -> Generator[Mapping[int, list[StoredLine] | None], None, None]:
    """A frame is left out, to be tried again, if its file is out of reach or its worker was lost."""
    yield {it.id: None for it in frames if it.time_s is not None}
    pages = {
        it.id: Page(file, it.content, it.position, *size)
        for it in frames
        if it.time_s is None
        and (size := store.frame_size(context.collection.catalogue, it.id))
        and (file := readable_file(context.collection, it.content, it.size))
    }
    outcomes = executor.in_processes(read_page, list(pages.values()), context.workforce, load_reader)
    with closing(outcomes):
        for frame_id, outcome in zip(pages, outcomes, strict=True):
            if isinstance(outcome, list):
                yield {frame_id: outcome or None}


@cache
def load_reader() -> "Reader":
    from models.ocr.reader import Reader

    return Reader()


def read_page(page: Page) -> list[StoredLine] | None:
    """For a worker process, whose memory it limits. None if the file cannot be read just now."""
    most_bytes = BASE_BYTES + BYTES_A_PIXEL * page.width * page.height
    try:
        with page.file.open("rb") as file:
            if _hash_of(file) != page.content:
                return None
            outcome = read_within(most_bytes, partial(read_lines, page=page), file)
    except OSError:
        return None
    if isinstance(outcome, MediaError):
        return []
    return None if isinstance(outcome, Exception) else outcome


def read_lines(file: BinaryIO, page: Page) -> list[StoredLine]:
    """A PDF page's own text, or else what is read in the picture."""
    return [
        StoredLine(text, (outline * (page.width, page.height)).round().astype(int).tolist())
        for text, outline in _own_text(file, page) or _read_text(file, page)
    ]


def _own_text(file: BinaryIO, page: Page) -> list[tuple[str, Floats]]:
    file.seek(0)
    if format_of(file.read(HEAD_BYTES)) != "PDF":
        return []
    from indexer.media.pdf import page_text

    runs = page_text(file, page.position)
    return (
        runs if sum(letter.isalnum() for text, _ in runs for letter in text) >= LEAST_OWN_CHARACTERS else []
    )


def _read_text(file: BinaryIO, page: Page) -> list[tuple[str, Floats]]:
    """Most photos hold no text, and are only decoded small."""
    from models.ocr.reader import preview_side

    reader, longer = load_reader(), max(page.width, page.height)
    side = min(LONGEST_SIDE, math.ceil(longer * math.sqrt(MOST_PIXELS / (page.width * page.height))))
    small = min(side, preview_side(page.width, page.height))
    if not reader.may_hold_text(read_picture(file, small, page=page.position).pixels, small):
        return []
    return [(it.text, it.outline) for it in reader.read(read_picture(file, side, page=page.position).pixels)]


_last_hash: dict[tuple[int, ...], str] = {}


def _hash_of(file: BinaryIO) -> str:
    """The last file's is remembered, or a book would be hashed again for each page."""
    status = os.fstat(file.fileno())
    version = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if version not in _last_hash:
        _last_hash.clear()
        _last_hash[version] = content_hash(file)
    return _last_hash[version]
