"""Encoding frames for the model of a conversion: from their files, or else from their thumbnails."""

import io
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from indexer.catalogue import contents, conversion
from indexer.catalogue.collection import Collection
from indexer.catalogue.originals import readable_file
from indexer.catalogue.pass_state import PendingFrame
from indexer.encoding.encoder import Content, Encoding
from indexer.encoding.jobs import Job, load_encoder
from indexer.media import MediaError, read_media
from indexer.passes.base import PassContext
from models.arrays import Bytes

# Thumbnails in one batch of results.
_THUMBNAILS_AT_ONCE = 16


@dataclass(frozen=True)
class ConvertedFrame:
    content: str
    encoding: Encoding
    is_from_thumbnail: bool


def convert_frames(
    context: PassContext, frames: Sequence[PendingFrame]
) -> Generator[Mapping[int, ConvertedFrame | None], None, None]:
    """Files go through the indexer's own workers. Frames whose files are offline or have changed come last."""
    upcoming = context.collection
    # A conversion that was stopped in format 2 has encodings beyond its cursor.
    if stored := conversion.converted_among(upcoming.catalogue, frames[0].id, frames[-1].id):
        yield {it.id: None for it in frames if it.id in stored}
    jobs, by_job, unread = [], [], []
    for _, group in groupby((it for it in frames if it.id not in stored), lambda it: it.content):
        of_one_file = list(group)
        if file := readable_file(upcoming, of_one_file[0].content, of_one_file[0].size):
            jobs.append(Job(upcoming.model, file))
            by_job.append(of_one_file)
        else:
            unread += of_one_file
    with closing(context.workforce.encode_all(jobs, [it[0].size for it in by_job])) as outcomes:
        for index, outcome in outcomes:
            if isinstance(outcome, Content) and (converted := _matched(by_job[index], outcome)):
                yield converted
            else:
                unread += by_job[index]
    yield from convert_thumbnails(context, unread)


def convert_thumbnails(
    context: PassContext, frames: Sequence[PendingFrame]
) -> Iterator[dict[int, ConvertedFrame]]:
    """On this machine, even where the workforce has a cluster: the change-over waits for it."""

    def convert(frame: PendingFrame) -> tuple[int, ConvertedFrame]:
        encoding = encoder.encoding(thumbnail_pixels(context.collection, frame.id))
        return frame.id, ConvertedFrame(frame.content, encoding, is_from_thumbnail=True)

    if frames:
        encoder = load_encoder(context.collection.model)
        with ThreadPoolExecutor(context.workforce.workers) as threads:
            for start in range(0, len(frames), _THUMBNAILS_AT_ONCE):
                yield dict(threads.map(convert, frames[start : start + _THUMBNAILS_AT_ONCE]))


def thumbnail_pixels(collection: Collection, frame_id: int) -> Bytes:
    """Blank if the thumbnail is damaged or has just been deleted: every frame must get an encoding."""
    jpeg = io.BytesIO(contents.thumbnail(collection.catalogue, frame_id) or b"")
    try:
        return read_media(jpeg, collection.model.preset.side).pictures[0].pixels
    except MediaError:
        return np.zeros((64, 64, 3), np.uint8)


def _matched(old: Sequence[PendingFrame], new: Content) -> dict[int, ConvertedFrame] | None:
    """None if the file has changed, or is a video that is now sampled at other moments."""
    encodings = {(position, frame.time_s): frame.encoding for position, frame in enumerate(new.frames)}
    if new.hash != old[0].content or any((it.position, it.time_s) not in encodings for it in old):
        return None
    return {it.id: ConvertedFrame(it.content, encodings[it.position, it.time_s], False) for it in old}
