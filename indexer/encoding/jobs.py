"""Encoding one file: the function that local workers and Dask's both run."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from indexer.hashing import content_hash
from indexer.media import MediaError, OverBudget
from models.presets.preset import Model

if TYPE_CHECKING:
    from indexer.encoding.encoder import Content, Encoder

# Pixels that every worker may decode at once. Larger files are decoded afterwards, by fewer workers.
ORDINARY_PIXELS = 32_000_000


@dataclass(frozen=True)
class Job:
    """One file to encode. If it is encoded on behalf of its copies too, it must still have their `hash`."""

    model: Model
    file: Path
    hash: str | None = None
    pixel_budget: int = ORDINARY_PIXELS


@dataclass(frozen=True)
class Failure:
    """Why a file was not encoded. A `transient` failure is the drive's or machine's, and is retried on every run."""

    reason: str
    transient: bool = False


Outcome: TypeAlias = "Content | Failure | OverBudget"


def encode_file(job: Job) -> Outcome:
    encoder = load_encoder(job.model)  # an error here is not the file's fault, and ends the run
    try:
        with job.file.open("rb") as file:
            before = _version(file)
            outcome = _encode(encoder, file, job.pixel_budget)
            # Or the pixels of one version would be stored under the hash of another.
            if _version(file) != before or (job.hash and job.hash != content_hash(file)):
                return Failure("It changed while it was being read.", transient=True)
            return outcome
    except OSError as error:
        return Failure(f"It could not be read: {error.strerror or error}.", transient=True)
    except MemoryError:
        return Failure("There was not enough memory to decode it.", transient=True)
    except Exception as error:  # whatever one file provokes must not stop the others
        return Failure(f"It could not be encoded: {error!r}.", transient=True)


@lru_cache(1)
def load_encoder(model: Model) -> "Encoder":
    from indexer.encoding.encoder import Encoder

    return Encoder(model)


def _encode(encoder: "Encoder", file: BinaryIO, pixel_budget: int) -> Outcome:
    from indexer.media.decoder import Decoder

    try:
        return encoder.content(file, Decoder(pixel_budget))
    except OverBudget as over_budget:
        return over_budget
    except MediaError as error:
        return Failure(str(error))


def _version(file: BinaryIO) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns
