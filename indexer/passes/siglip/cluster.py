"""The text model's pass on a cluster. Thumbnails travel with their task, and each worker has its own model."""

from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from distributed import KilledWorker

from indexer.cluster.connection import DaskConnection, patiently
from indexer.cluster.encoding import IDLE_S, result_of
from indexer.cluster.kept import kept
from indexer.errors import Unavailable
from indexer.passes.siglip.jobs import AHEAD, Thumbnails, encode_thumbnails
from indexer.passes.siglip.model import TextModel, cache_directory
from models.arrays import Floats


def encode_thumbnails_on_cluster(
    address: str, batches: Iterable[Thumbnails], weights_folder: Path | None
) -> Generator[dict[int, Floats | None], None, None]:
    """In the order of the batches."""
    pending: deque[Any] = deque()
    with closing(DaskConnection(address)) as cluster:
        try:
            for batch in batches:
                threads = sum(patiently(cluster.workers).values())  # workers may come and go
                pending.append(cluster.client.submit(_encode, batch, weights_folder, pure=False))
                while len(pending) > AHEAD * threads:
                    yield result_of(cluster, pending.popleft())
            while pending:
                yield result_of(cluster, pending.popleft())
        except KilledWorker as error:
            raise Unavailable(
                "The Dask workers die with the text model. Each needs 1 GB of memory."
            ) from error


def _encode(batch: Thumbnails, weights_folder: Path | None) -> dict[int, Floats | None]:
    """This runs on a worker."""
    return encode_thumbnails(kept(cache_directory(), lambda _: TextModel(weights_folder), IDLE_S), batch)
