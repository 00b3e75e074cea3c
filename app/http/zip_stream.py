"""A ZIP file that is handed out as it is written. Nothing is compressed, as photos and videos already are."""

import io
import time
import zipfile
from collections.abc import Generator
from typing import BinaryIO

CHUNK_BYTES = 1 << 20
# The format holds the years from 1980 to 2107. These moments lie within them in any time zone.
_EARLIEST_S, _LATEST_S = 315_700_000, 4_350_000_000


class _Outbox(io.RawIOBase):
    """What has been written and not yet taken. It cannot seek, so `zipfile` never goes back."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._parts.append(data)
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


class ZipStream:
    """It holds one chunk at a time, and an entry of the directory for each file. Sizes may pass 4 GB."""

    def __init__(self) -> None:
        self._outbox = _Outbox()
        self._zip = zipfile.ZipFile(self._outbox, "w")

    def add(self, name: str, file: BinaryIO, modified_s: float) -> Generator[bytes]:
        entry = zipfile.ZipInfo(name, time.localtime(min(max(modified_s, _EARLIEST_S), _LATEST_S))[:6])
        entry.external_attr = 0o100644 << 16
        entry.file_size = file.seek(0, io.SEEK_END)  # by which `zipfile` knows to use 64 bits
        file.seek(0)
        with self._zip.open(entry, "w") as member:
            while chunk := file.read(CHUNK_BYTES):
                member.write(chunk)
                yield self._outbox.take()

    def end(self) -> bytes:
        """The last bytes, with the directory."""
        self.close()
        return self._outbox.take()

    def close(self) -> None:
        self._zip.close()
