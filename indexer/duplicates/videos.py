"""Whether one video is a copy of another, and what a video holds besides its picture."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from indexer.duplicates.inventory import PLACE, SOUND, Item, bit_depth, fields
from indexer.media import MediaError, View
from indexer.media.boxes import boxes, inner_boxes
from indexer.media.formats import HEAD_BYTES, format_of
from indexer.media.video import open_container
from indexer.media.video_frames import picture_of
from models.arrays import Bytes, Floats
from models.duplicates.footage import Footage, compare_footage, is_same_length
from models.duplicates.likeness import Likeness

# Frames are compared at this longest side, below which a messenger's compression hardly shows.
SIDE = 320
# One moment is compared for every so many seconds, within these counts. Each costs a seek in both files.
SECONDS_PER_MOMENT, FEWEST_MOMENTS, MOST_MOMENTS = 1, 8, 48
# A copy's frame may be shown this much earlier or later, as its rate and its start differ.
MOST_OFFSET_S = 0.1
# Loudness is measured on sound at this rate, over so many samples at a time.
SOUND_RATE, LOUDNESS_WINDOW = 8000, 2000

# What any remuxing writes. A creation time is reset too, and the catalogue's dates are compared in its place.
_EXEMPT_TAGS = re.compile(
    r"encoder|encoded_by|software|(major_brand|minor_version|compatible_brands)|handler_name|vendor_id"
    r"|creation_time|duration|(bps|number_of_\w+|_statistics_\w+)(-\w+)?"
)
# FFmpeg reads these boxes of an MP4, and reports what they hold. The last is only WhatsApp's stamp.
_READ_BOXES = b"ftyp moov mdat free skip wide moof mfra sidx meta name loci chpl XMP_ beam".split()


def compare_videos(first: Path, second: Path) -> Likeness | None:
    """Raises OSError if the drive fails."""
    try:
        with ExitStack() as stack:
            a, b = (_Video(stack.enter_context(path.open("rb")), stack) for path in (first, second))
            if not is_same_length(a.length_s, b.length_s):
                return None
            length_s = min(a.length_s, b.length_s)
            count = int(np.clip(length_s / SECONDS_PER_MOMENT, FEWEST_MOMENTS, MOST_MOMENTS))
            moments = (np.arange(count) + 0.5) * length_s / count
            return compare_footage(a.footage(moments), b.footage(moments))
    except (MediaError, av.error.InvalidDataError, IndexError):
        return None


class _Video:
    def __init__(self, file: BinaryIO, stack: ExitStack) -> None:
        self._container: InputContainer = stack.enter_context(
            open_container(file, format_of(file.read(HEAD_BYTES)) or "")
        )
        self._stream = self._container.streams.video[0]
        self._start_s = (self._container.start_time or 0) / av.time_base
        self.length_s = (self._container.duration or 0) / av.time_base

    def footage(self, moments: Floats) -> Footage:
        """Frames and sound are decoded only when they are asked for."""
        digests, sizes = {kind: hashlib.sha256() for kind in ("video", "audio")}, Counter[str]()
        for packet in self._container.demux(self._stream, *self._container.streams.audio):
            digests[packet.stream.type].update(packet)
            sizes[packet.stream.type] += packet.size
        # The same packets may be flagged to be shown at another turn or shape.
        digests["video"].update(b"".join(it.tobytes() for it in self._frames_around(moments[0])[:1]))
        return Footage(
            self._stream.width * self._stream.height,
            sizes["video"],
            sizes["audio"],
            digests["video"].digest(),
            digests["audio"].digest(),
            map(self._frames_around, moments),
            self._loudness,
        )

    def _frames_around(self, moment: float) -> list[Bytes]:
        start = self._start_s + moment
        self._container.seek(int((start - MOST_OFFSET_S) * av.time_base))
        shape = self._stream.sample_aspect_ratio or Fraction(1)
        frames: list[Bytes] = []
        for frame in self._container.decode(self._stream):
            if isinstance(frame, av.VideoFrame) and frame.time is not None:
                if frame.time > start + MOST_OFFSET_S and frames:
                    break
                if frame.time >= start - MOST_OFFSET_S:
                    frames.append(picture_of(frame, shape, View(SIDE)).pixels)
        return frames

    def _loudness(self) -> Floats:
        self._container.seek(0)
        resampler = av.AudioResampler("flt", "mono", SOUND_RATE, LOUDNESS_WINDOW)
        windows = (it for frame in self._container.decode(audio=0) for it in resampler.resample(frame))
        return np.array([it.to_ndarray().std() for it in windows])


def video_items(file: BinaryIO, format_: str) -> Iterator[Item]:
    """A video's inventory: its tags, chapters and tracks, and an MP4's boxes that FFmpeg passes over."""
    with open_container(file, format_) as container:
        for tags in (container.metadata, *(stream.metadata for stream in container.streams)):
            for key, text in tags.items():
                if not _EXEMPT_TAGS.fullmatch(key.lower()) and text not in ("", "und"):
                    name = key.lower().removesuffix("-eng")
                    yield Item(PLACE if "location" in name else f"the tag {name}", text)
        for chapter in container.chapters():
            yield Item("chapters", str(chapter["metadata"]))
        for number, sound in enumerate(container.streams.audio):
            yield from (Item(SOUND, (number, channel)) for channel in range(sound.channels))
        picture = container.streams.video[0]
        yield from bit_depth(picture.format.components[0].bits if picture.format else 8)
        # In steps of 15, so that 29.97 and 30 are one rate.
        yield from (Item("more frames a second", it) for it in range(40, int(picture.average_rate or 0), 15))
        extras = [it for it in container.streams if it.type != "audio" and it is not picture]
        digests = {it.index: hashlib.sha256() for it in extras}
        for packet in container.demux(extras) if extras else ():
            digests[packet.stream.index].update(packet)
        yield from (Item(f"a further {it.type} track", digests[it.index].digest()) for it in extras)
    if format_ == "mov":
        for box in (*boxes(file), *inner_boxes(file, b"moov", b"udta")):
            if box.kind not in _READ_BOXES and not box.kind.startswith(b"\xa9"):
                yield from fields.opaque("data that the camera added", box.kind + box.read(file))
