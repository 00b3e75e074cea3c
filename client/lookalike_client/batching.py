"""Sending any number of pictures a few at a time, and reading the lines that come back."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from io import SEEK_END
from typing import Any, BinaryIO

from lookalike_client.connection import Connection, LookalikeError
from lookalike_client.pictures import Picture, as_upload

# A batch ends at whichever comes first. Larger ones keep the server busier, and take longer to send again.
MOST_FILES = 64
MOST_BYTES = 32_000_000
BUSY_WAIT_S = 2

Line = dict[str, Any] | LookalikeError


@dataclass(frozen=True)
class _Upload:
    name: str
    file: BinaryIO
    description: Mapping[str, Any] | None


def send_each(
    connection: Connection,
    route: str,
    items: Iterable[tuple[Picture, Mapping[str, Any] | None]],
    options: Mapping[str, Any] | None = None,
) -> Iterator[Line]:
    """A line for each picture and its description, in order. One that cannot be opened stops nothing."""
    waiting = iter(items)
    while True:
        with ExitStack() as files:
            batch = _next_batch(waiting, files)
            if not batch:
                return
            uploads = [it for it in batch if isinstance(it, _Upload)]
            lines = iter(_send(connection, route, uploads, options))
        yield from (next(lines) if isinstance(it, _Upload) else it for it in batch)


def _next_batch(
    waiting: Iterator[tuple[Picture, Mapping[str, Any] | None]], files: ExitStack
) -> list[_Upload | LookalikeError]:
    batch: list[_Upload | LookalikeError] = []
    size = 0
    for picture, description in waiting:
        try:
            name, file = as_upload(picture)
            size += files.enter_context(file).seek(0, SEEK_END)
            batch.append(_Upload(name, file, description))
        except (OSError, ValueError) as error:
            batch.append(LookalikeError(str(error)))
        if len(batch) == MOST_FILES or size >= MOST_BYTES:
            break
    return batch


def _send(
    connection: Connection,
    route: str,
    uploads: list[_Upload],
    options: Mapping[str, Any] | None,
    again: bool = True,
) -> list[Line]:
    """Send one batch. Files that get a 503 are sent once more."""
    if not uploads:
        return []
    files = [("file", (it.name, it.file)) for it in uploads]
    descriptions = [it.description for it in uploads if it.description is not None]
    data = {"descriptions": json.dumps(descriptions, default=str)} if descriptions else None
    answered = map(
        json.loads,
        connection.request("POST", f"api/batch/{route}", options, files=files, data=data).splitlines(),
    )
    lines: list[Line] = [
        LookalikeError(it["error"], it["status"]) if "error" in it else it for it in answered
    ]
    busy = [at for at, line in enumerate(lines) if isinstance(line, LookalikeError) and line.status == 503]
    if busy and again:
        time.sleep(BUSY_WAIT_S)
        for at, line in zip(
            busy, _send(connection, route, [uploads[at] for at in busy], options, False), strict=True
        ):
            lines[at] = line
    return lines
