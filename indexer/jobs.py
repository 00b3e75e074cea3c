"""Encoding one file: the function that local workers and Dask's both run."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from indexer.encoding import Content, Encoder
from indexer.media import MediaError, NeedsRoom

# Pixels that any worker may decode at will. A larger file waits for its turn.
ORDINARY_PIXELS = 32_000_000


@dataclass(frozen=True)
class Job:
    model: Path
    file: Path
    room: int = ORDINARY_PIXELS


@dataclass(frozen=True)
class Failure:
    """A `passing` one is the drive's fault or the machine's, and is tried again on every run."""

    reason: str
    passing: bool = False


Outcome = Content | Failure | NeedsRoom


def encode_file(job: Job) -> Outcome:
    encoder = _encoder(job.model)  # a fault here is no fault of the file's, and ends the run
    try:
        with job.file.open("rb") as file:
            return encoder.content(file, job.room)
    except NeedsRoom as wish:
        return wish
    except MediaError as error:
        return Failure(str(error))
    except OSError as error:
        return Failure(f"It could not be read: {error.strerror or error}.", passing=True)
    except MemoryError:
        return Failure("There was not enough memory to decode it.", passing=True)


@lru_cache(1)
def _encoder(model: Path) -> Encoder:
    return Encoder(model)
