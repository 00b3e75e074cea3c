"""Encoding thumbnails with the text model: the function that local threads and Dask's workers both run."""

import io
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from PIL import Image

from indexer.passes.siglip.model import TextModel
from models.arrays import Floats
from models.siglip.windows import STORED

# Frame ids, each with its JPEG if it is to be encoded.
Thumbnails = Sequence[tuple[int, bytes | None]]

# Batches in hand for each thread, so that none stands idle while vectors are stored.
AHEAD = 4


def encode_in_threads(
    model: TextModel, batches: Iterable[Thumbnails], threads: int
) -> Generator[dict[int, Floats | None], None, None]:
    """In the order of the batches. Thumbnails are our own JPEGs, so no process need shield us from a decoder."""
    pool = ThreadPoolExecutor(threads, "text")
    pending: deque[Future[dict[int, Floats | None]]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(encode_thumbnails, model, batch))
            if len(pending) > AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def encode_thumbnails(model: TextModel, batch: Thumbnails) -> dict[int, Floats | None]:
    return {frame_id: encode_thumbnail(model, jpeg) if jpeg else None for frame_id, jpeg in batch}


def encode_thumbnail(model: TextModel, jpeg: bytes) -> Floats | None:
    """The (10, 768) vectors of STORED. None for a damaged thumbnail, which `check` reports and mends."""
    try:
        pixels = np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        return None
    return model.tokens(pixels).pool(STORED)
