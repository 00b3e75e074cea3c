"""Encoding a collection's frames for the model that it is being converted to. It may be stopped at any moment."""

import io
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from indexer.catalogue import contents, conversion, thumbnail_fallbacks
from indexer.catalogue.collection import Collection
from indexer.catalogue.conversion import Stage, Unconverted
from indexer.catalogue.originals import readable_file
from indexer.encoding.encoder import Content, Encoding
from indexer.encoding.jobs import Job, load_encoder
from indexer.media import MediaError, read_media
from indexer.progress import Progress
from indexer.sync.update import COMMIT_EVERY_S, Workforce
from models.arrays import Bytes

# Frames whose files are looked up together. With more, the workers start less often, and more files move meanwhile.
FRAMES_A_ROUND = 20_000
# So many may be left to encode while the change-over keeps other writers waiting. Fewer might never come to pass.
MOST_LATE_FRAMES = 20
# Contents whose thumbnails are encoded between two commits.
_STAND_INS_AT_ONCE = 16


@dataclass(frozen=True)
class _Converted:
    """A content's new encodings, by frame id."""

    content: str
    encodings: dict[int, Encoding]
    is_stand_in: bool


class Converter:
    """`upcoming` is the collection as it is to be. The caller holds the conversion lock."""

    def __init__(self, upcoming: Collection, workforce: Workforce) -> None:
        self._upcoming, self._catalogue, self._workforce = upcoming, upcoming.catalogue, workforce

    def catch_up(self, progress: Progress) -> None:
        """With the frames that there are now."""
        catalogue = self._catalogue
        after, newest = conversion.converted_up_to(catalogue), contents.last_given_frame_id(catalogue)
        while after < newest and (batch := conversion.unconverted(catalogue, after, FRAMES_A_ROUND)):
            self._convert(batch, progress)
            after = max(batch[-1].frames)
        conversion.note_converted_up_to(catalogue, newest)

    def change_over(self) -> bool:
        """Unless too many frames have come since `catch_up`."""
        catalogue = self._catalogue
        with self._upcoming.lock("publish"), catalogue.writing():
            late = conversion.unconverted(
                catalogue, conversion.converted_up_to(catalogue), MOST_LATE_FRAMES + 1
            )
            if sum(len(it.frames) for it in late) > MOST_LATE_FRAMES:
                return False
            for converted in self._from_thumbnails(late):
                self._store(converted)
            conversion.change_over(catalogue)
        return True

    def _convert(self, batch: Sequence[Unconverted], progress: Progress) -> None:
        catalogue = self._catalogue
        stage = Stage(
            catalogue.preset.name, conversion.count_converted(catalogue), conversion.count_frames(catalogue)
        )
        progress(stage.name, stage.done, stage.total)
        unstored, stored_at = [], time.monotonic()
        with closing(self._encode(batch)) as encoded:
            for count, converted in enumerate(encoded, start=1):
                unstored.append(converted)
                stage = replace(stage, done=min(stage.done + len(converted.encodings), stage.total))
                progress(stage.name, stage.done, stage.total)
                if time.monotonic() - stored_at > COMMIT_EVERY_S or count == len(batch):
                    with catalogue.writing():
                        for each in unstored:
                            self._store(each)
                        conversion.note_stage(catalogue, stage)
                    unstored, stored_at = [], time.monotonic()

    def _encode(self, batch: Sequence[Unconverted]) -> Generator[_Converted, None, None]:
        """From the files, and then from the thumbnails of those whose files failed."""
        files = [(it, readable_file(self._upcoming, it.content, it.size)) for it in batch]
        at_hand, failed = [it for it, file in files if file], [it for it, file in files if not file]
        jobs = [Job(self._upcoming.model, file) for _, file in files if file]
        with closing(self._workforce.encode_all(jobs, [it.size for it in at_hand])) as outcomes:
            for index, outcome in outcomes:
                if isinstance(outcome, Content) and (converted := _matched(at_hand[index], outcome)):
                    yield converted
                else:
                    failed.append(at_hand[index])
        yield from self._from_thumbnails(failed)

    def _from_thumbnails(self, batch: Sequence[Unconverted]) -> Iterator[_Converted]:
        def encode(it: Unconverted) -> _Converted:
            pictures = {frame_id: thumbnail_pixels(self._upcoming, frame_id) for frame_id in it.frames}
            encodings = {frame_id: encoder.encoding(pixels) for frame_id, pixels in pictures.items()}
            return _Converted(it.content, encodings, is_stand_in=True)

        if batch:
            encoder = load_encoder(self._upcoming.model)
            with ThreadPoolExecutor(self._workforce.workers) as threads:
                for start in range(0, len(batch), _STAND_INS_AT_ONCE):
                    yield from threads.map(encode, batch[start : start + _STAND_INS_AT_ONCE])

    def _store(self, converted: _Converted) -> None:
        for frame_id, encoding in converted.encodings.items():
            contents.store_converted(self._catalogue, frame_id, encoding)
        if converted.is_stand_in:
            thumbnail_fallbacks.mark(self._catalogue, converted.content)


def thumbnail_pixels(collection: Collection, frame_id: int) -> Bytes:
    """Blank if it is damaged or has just been deleted: every frame must get an encoding."""
    jpeg = io.BytesIO(contents.thumbnail(collection.catalogue, frame_id) or b"")
    try:
        return read_media(jpeg, collection.model.preset.side).pictures[0].pixels
    except MediaError:
        return np.zeros((64, 64, 3), np.uint8)


def _matched(old: Unconverted, new: Content) -> _Converted | None:
    """None if the file has changed, or is a video that was then sampled at other moments."""
    encodings = {(position, frame.time_s): frame.encoding for position, frame in enumerate(new.frames)}
    if new.hash != old.content or not encodings.keys() >= set(old.frames.values()):
        return None
    return _Converted(old.content, {frame_id: encodings[it] for frame_id, it in old.frames.items()}, False)
