"""One question about many images, on every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from indexer.progress import Progress
from indexer.threads import usable_cores

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Items that are handed out at once: fewer leave cores idle between batches, and more hold more answers.
BATCH = 512


def on_every_core(
    ask: Callable[[Item], Answer], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[Answer]:
    """In the items' order."""
    with ThreadPoolExecutor(usable_cores()) as pool:
        for start in range(0, len(items), BATCH):
            for done, answer in enumerate(pool.map(ask, items[start : start + BATCH]), start + 1):
                progress(stage, done, len(items))
                yield answer
