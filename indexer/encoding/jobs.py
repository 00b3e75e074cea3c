"""Encoding one file: the function that local workers and Dask's both run."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from indexer.hashing import content_hash
from indexer.media import MediaError, NeedsRoom

if TYPE_CHECKING:
    from indexer.encoding.encoder import Content, Encoder

# Pixels that any worker may decode at will. A larger file waits for its turn.
ORDINARY_PIXELS = 32_000_000


@dataclass(frozen=True)
class Job:
    """`hash` is what the file must still have, where it stands for its copies too."""

    model: Path
    file: Path
    hash: str | None = None
    room: int = ORDINARY_PIXELS


@dataclass(frozen=True)
class Failure:
    """A `passing` one is the drive's fault or the machine's, and is tried again on every run."""

    reason: str
    passing: bool = False


Outcome: TypeAlias = "Content | Failure | NeedsRoom"


def encode_file(job: Job) -> Outcome:
    encoder = load_encoder(job.model)  # a fault here is no fault of the file's, and ends the run
    try:
        with job.file.open("rb") as file:
            before = _version(file)
            outcome = _encode(encoder, file, job.room)
            # Or the pixels of one version would be stored under the hash of another.
            if _version(file) != before or (job.hash and job.hash != content_hash(file)):
                return Failure("It changed while it was being read.", passing=True)
            return outcome
    except OSError as error:
        return Failure(f"It could not be read: {error.strerror or error}.", passing=True)
    except MemoryError:
        return Failure("There was not enough memory to decode it.", passing=True)
    except Exception as error:  # whatever one file provokes must not stop the others
        return Failure(f"It could not be encoded: {error!r}.", passing=True)


@lru_cache(1)
def load_encoder(model: Path) -> "Encoder":
    from indexer.encoding.encoder import Encoder

    return Encoder(model)


def _encode(encoder: "Encoder", file: BinaryIO, room: int) -> Outcome:
    try:
        return encoder.content(file, room)
    except NeedsRoom as wish:
        return wish
    except MediaError as error:
        return Failure(str(error))


def _version(file: BinaryIO) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns
