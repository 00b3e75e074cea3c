"""Opening and sending an original, only ever with the very bytes that were indexed."""

import os
import stat
from typing import BinaryIO, Literal

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.types import Message, Receive, Scope, Send

from indexer.catalogue import originals
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.errors import NotFound
from indexer.hashing import content_hash
from indexer.media.formats import HEAD_BYTES, SUFFIXES, media_type_of, suffix_of

# A player asks for a video in many ranges, and only the first need wait for its hash.
MOST_REMEMBERED = 4096
_hashes: dict[tuple[int, ...], str] = {}


class OutOfReach(NotFound):
    def __init__(self, why: Literal["missing", "changed", "unreadable"], sentence: str) -> None:
        super().__init__(sentence)
        self.why = why


def open_original(collection: Collection, record: Record) -> BinaryIO:
    """Open an image's file and check its hash, since a link to any other file could have been put in its place."""
    try:
        file = open(originals.path_of(collection, record), "rb", opener=_without_waiting)  # noqa: SIM115
        try:
            if _has_content(file, record):
                return file
        except OSError:
            file.close()
            raise
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
        sentence = f"The original of image {record.id} cannot be read: {error.strerror}."
        raise OutOfReach("missing" if is_missing else "unreadable", sentence) from error
    file.close()
    raise OutOfReach("changed", f"The original of image {record.id} has changed since it was indexed.")


def anonymous_name(record: Record) -> str:
    """A name for the original that tells nothing of its own but the format."""
    suffix = suffix_of(record.path)
    return f"image-{record.id}{suffix if suffix in SUFFIXES else ''}"


class OriginalResponse(FileResponse):
    """Sends an open original, in ranges if asked, as a download. It closes the file."""

    chunk_size = 1 << 20

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        file.seek(0)
        media_type = media_type_of(file.read(HEAD_BYTES))
        # On macOS, /dev/fd/N starts where the descriptor stands, which a seek within the buffer does not move.
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        super().__init__(
            # By descriptor, so that it stays the file that was checked. Windows cannot replace an open file.
            file.name if os.name == "nt" else f"/dev/fd/{file.fileno()}",
            headers={"Content-Security-Policy": "default-src 'none'; sandbox"},
            media_type=media_type,
            filename=name,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_refused(message: Message) -> None:
            if message.get("status", 200) >= 400:  # Starlette would answer in plain text
                size = self.headers["content-length"]
                detail = f"The Range header names no part of the file, which has {size} bytes."
                raise HTTPException(416, detail, {"Content-Range": f"bytes */{size}"})
            await send(message)

        with self._file:
            await super().__call__(scope, receive, send_unless_refused)


def _without_waiting(path: str, flags: int) -> int:
    """Open without blocking, in case the path is now a named pipe."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _has_content(file: BinaryIO, record: Record) -> bool:
    status = os.fstat(file.fileno())
    if not stat.S_ISREG(status.st_mode) or status.st_size != record.size:
        return False
    identity = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if len(_hashes) >= MOST_REMEMBERED:
        _hashes.clear()
    found = _hashes[identity] = _hashes.get(identity) or content_hash(file)
    return found == record.content
