"""Encoding thumbnails with SigLIP 2. They travel with their task, so a Dask worker needs only the model."""

import io
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from indexer.catalogue.pass_state import PendingFrame
from indexer.encoding.kept import kept
from indexer.passes import executor
from indexer.passes.base import PassContext
from indexer.passes.siglip.model import TextModel, cache_directory
from indexer.passes.siglip.store import thumbnails_to_encode
from models.arrays import Floats
from models.siglip.windows import STORED

# Frames in one task: more spreads Dask's few milliseconds thinner, and leaves workers idle at the end.
BATCH = 4


def encode_frames(
    context: PassContext, frames: Sequence[PendingFrame]
) -> Generator[dict[int, Floats | None], None, None]:
    batches = (
        thumbnails_to_encode(context.collection.catalogue, [it.id for it in frames[start : start + BATCH]])
        for start in range(0, len(frames), BATCH)
    )
    return executor.in_threads(partial(_encode_batch, context.weights_folder), batches, context.workforce)


def encode_thumbnail(model: TextModel, jpeg: bytes) -> Floats | None:
    """The (10, 768) vectors of STORED. None for a damaged thumbnail, which `check` reports and mends."""
    try:
        pixels = np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        return None
    return model.tokens(pixels).pool(STORED)


def _encode_batch(
    weights_folder: Path | None, batch: Sequence[tuple[int, bytes | None]]
) -> dict[int, Floats | None]:
    model = kept(cache_directory(), partial(TextModel, weights_folder), executor.IDLE_S, cache_directory())
    return {frame_id: encode_thumbnail(model, jpeg) if jpeg else None for frame_id, jpeg in batch}
