"""Sampling a video's frames with PyAV."""

import io
import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from indexer.annotations import Annotations
from indexer.annotations.video_tags import from_avchd, from_video_tags
from indexer.media.boxes import inner_boxes
from indexer.media.embedded import SEARCHED_BYTES
from indexer.media.errors import Damaged, NotMedia, TooLarge
from indexer.media.picture import Media, Picture, View, check_size
from indexer.media.shots import KEYFRAME_COST, PROBE_EVERY_S, SKETCH_SIDE, probe_times, sample_shots
from indexer.media.source import decoding
from indexer.media.video_frames import picture_of, shrunk
from models.arrays import Bytes, Floats

SECONDS_PER_SAMPLE = 4
LEAST_SAMPLES = 5
# Half an hour's worth, about 200 MB at 512 pixels. A longer video is sampled more thinly.
MOST_SAMPLES = 450
MOST_HOURS = 12
# Two minutes of full HD. Beyond it, only keyframes are sampled: even spacing traded for bounded time.
MOST_DECODED_PIXELS = 7_500_000_000
# A decoder holds about this many frames' worth of memory, as references for the next ones.
FRAMES_HELD = 4
# Where a query has more pixels than this between its samples, a keyframe so near to one is used instead. It
# shows much the same, and decoding a second of full HD takes as long as ten searches.
CHEAP_PIXELS = 10_000_000
KEYFRAME_REACH_S = 1

_ROUNDING_S = 0.0006  # Matroska keeps time in milliseconds


def read_video(file: BinaryIO, format_: str, view: View, most_frames: int) -> Media:
    with _open(file, format_, view) as video:
        pictures = video.sample(min(most_frames, MOST_SAMPLES), at_cuts=most_frames >= MOST_SAMPLES)
        return Media("video", pictures, _annotations(file, format_, video.tags))


def video_annotations(file: BinaryIO, format_: str) -> Annotations:
    with _open(file, format_, View(1)) as video:
        return _annotations(file, format_, video.tags)


def length_s(file: BinaryIO, format_: str) -> float:
    """As the file states it, or zero."""
    with decoding(file) as source, _open(source, format_, View(1)) as video:
        return video.stated_s


def _annotations(file: BinaryIO, format_: str, tags: dict[str, str]) -> Annotations:
    if format_ == "mpegts":
        file.seek(0)
        return from_avchd(file.read(SEARCHED_BYTES))
    headers = (box.read(file, 8) for box in inner_boxes(file, b"moov") if box.kind == b"mvhd")
    return from_video_tags(tags, next(headers, b""))


def read_moment(file: BinaryIO, format_: str, view: View, time_s: float) -> Picture:
    with _open(file, format_, view) as video:
        return video.picture_at(time_s)


@contextmanager
def _open(file: BinaryIO, format_: str, view: View) -> Iterator["_Video"]:
    with open_container(file, format_) as container:
        yield _Video(container, view)


@contextmanager
def open_container(file: BinaryIO, format_: str) -> Iterator[InputContainer]:
    file.seek(4)
    # FFmpeg shortens an AVI's stated length to fit what is left of the file.
    if format_ == "avi" and int.from_bytes(file.read(4), "little") > file.seek(0, io.SEEK_END):
        raise Damaged("The video is cut short: it is smaller than its header states.")
    file.seek(0)
    # With its demuxer fixed and no protocol allowed, FFmpeg can open no other file or address.
    only_this_file = {"format_whitelist": format_, "protocol_whitelist": "none", "export_xmp": "1"}
    try:
        with av.open(
            file, "r", format_, container_options=only_this_file, metadata_errors="replace"
        ) as container:
            yield container
    except av.error.MemoryError as error:  # FFmpeg's answer to a corrupt size
        raise Damaged("The video is damaged: it states an impossible size for one of its parts.") from error


class _Video:
    """The picture track of an open container. Times are seconds from the start, as a player shows them."""

    def __init__(self, container: InputContainer, view: View) -> None:
        tracks = [
            s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic
        ]
        if not tracks:
            raise NotMedia("The file holds no video track.")
        self._container, self._stream, self._view = container, tracks[0], view
        if self._stream.codec_context is None:
            raise NotMedia("The video's codec is not one that can be decoded.")
        size = self._stream.width, self._stream.height
        check_size(size)
        view.claim(FRAMES_HELD * math.prod(size))
        self._stream.thread_count = 1  # the callers run a decoder on every core
        self._affordable_frames = MOST_DECODED_PIXELS // max(math.prod(size), 640 * 360)
        self._cheap_frames = CHEAP_PIXELS // max(math.prod(size), 1)
        self._tick = float(self._stream.time_base or 1)
        self._start = (container.start_time or 0) / av.time_base
        self.stated_s = (container.duration or 0) / av.time_base
        self.tags = {**self._stream.metadata, **container.metadata}

    def sample(self, most: int, at_cuts: bool) -> list[Picture]:
        times, keyframes, rate = self._frame_times()
        length = float(times[-1] - times[0]) + 1 / rate
        count = min(max(math.ceil(length / SECONDS_PER_SAMPLE), LEAST_SAMPLES), most, len(times))
        pictures = []
        # The regular samples of a very short video miss no shot, and those of a very long one leave no room.
        if at_cuts and count < most and length > (count + 0.5) * PROBE_EVERY_S:
            pictures = sample_shots(self._probes(_spread(times, count)), self._picture, most)
        elif len(times) > self._affordable_frames:
            pictures = [self._picture(frame) for frame in self._keyframes(_spread(times, count))]
        if len(pictures) < min(count, LEAST_SAMPLES):
            moments = _spread(times[: self._affordable_frames], count)
            if not at_cuts and len(times) - count > self._cheap_frames:
                moments = _snapped_to(keyframes, moments)
            pictures = [self._picture(frame) for frame in self._frames_near(moments)]
        if not pictures:
            raise Damaged("The video is damaged: none of its frames can be decoded.")
        return pictures

    def picture_at(self, time_s: float) -> Picture:
        """The first frame from `time_s` on or, past the end, the last."""
        time_s = min(max(0, time_s), MOST_HOURS * 3600)
        frame = self._advance(self._decode_from(time_s), time_s)
        if frame is None:
            raise Damaged(f"The video is damaged: it has no frame at {time_s:g} seconds.")
        return self._picture(frame)

    def _frame_times(self) -> tuple[Floats, list[float], float]:
        """When each frame and each keyframe is shown, and the frame rate.

        A long video is not read through: its times are reckoned from the rate, and no keyframes are given.
        """
        stated = self.stated_s
        _check_length(stated)
        is_long = stated > LEAST_SAMPLES * SECONDS_PER_SAMPLE
        if is_long:
            self._seek(stated - SECONDS_PER_SAMPLE)
        times, keyframes, end = self._scan_packets()
        # Matroska counts its length from zero, wherever its first frame lies.
        if not times or end + self._start < 0.9 * stated - 0.5:
            raise Damaged("The video is cut short: its frames end before its stated length.")
        rate = min(float(self._stream.average_rate or self._stream.guessed_rate or 30), 240)
        if is_long:
            return np.arange(0, max(times) + 0.5 / rate, 1 / rate), [], rate
        return np.unique(times), keyframes, rate

    def _scan_packets(self) -> tuple[list[float], list[float], float]:
        """Without decoding, the times of the remaining frames and keyframes, and when the last track ends."""
        times, keyframes, end = [], [], 0.0
        for packet in self._container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None or packet.is_discard:
                continue
            end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base) - self._start)
            _check_length(end)
            if packet.stream is self._stream:
                times.append(stamp * self._tick - self._start)
                if packet.is_keyframe:
                    keyframes.append(times[-1])
        return times, keyframes, end

    def _probes(self, regular: list[float]) -> Iterator[tuple[av.VideoFrame, Bytes, bool]]:
        """About a frame a second, with its sketch and whether it is the nearest to a `regular` moment."""
        self._seek(-1)
        times, keyframe_times, _ = self._scan_packets()
        keyframes = np.unique(keyframe_times or times[:1])
        affordable = max(self._affordable_frames, KEYFRAME_COST * len(regular))
        moments = probe_times(np.unique(times), keyframes, affordable)
        nearest = set(np.interp(regular, moments, np.arange(len(moments))).round().tolist())
        frames: Iterator[av.VideoFrame] | None = None
        last = -math.inf
        for number, moment in enumerate(moments):
            try:
                if frames is None or np.diff(np.searchsorted(keyframes, [last, moment], "right")).item():
                    frames = self._decode_from(moment)
                frame = self._advance(frames, moment)
            except av.error.InvalidDataError:  # a glitch costs only the frames up to the next keyframe
                frames, frame = iter(()), None
            if frame is not None and self._time(frame) > last:
                last = self._time(frame)
                yield frame, shrunk(frame, SKETCH_SIDE, SKETCH_SIDE), number in nearest
            last = max(last, moment)

    def _keyframes(self, moments: list[float]) -> Iterator[av.VideoFrame]:
        last = -math.inf
        for moment in moments:
            frame = next(self._decode_from(moment), None)
            if frame is not None and self._time(frame) > last:
                last = self._time(frame)
                yield frame

    def _frames_near(self, moments: list[float]) -> Iterator[av.VideoFrame]:
        """A frame for each moment: the keyframe just before it if there is one, since that costs least."""
        slack = (moments[-1] - moments[0]) / len(moments) / 2
        frames: Iterator[av.VideoFrame] = iter(())
        last = -math.inf
        longest_lead = 0.0  # how far short of its moment a seek has landed; a shorter gap is decoded through
        for moment in moments:
            if moment < last + _ROUNDING_S:
                continue
            frame = None
            if moment - last > longest_lead:
                frames = self._decode_from(moment)
                if (frame := next(frames, None)) is None:
                    continue
                longest_lead = max(longest_lead, moment - self._time(frame))
            if frame is None or self._time(frame) <= last or self._time(frame) < moment - slack - _ROUNDING_S:
                frame = self._advance(frames, moment) or frame
            if frame is not None and self._time(frame) > last:
                last = self._time(frame)
                yield frame

    def _advance(self, frames: Iterator[av.VideoFrame], moment: float) -> av.VideoFrame | None:
        frame = None
        for frame in itertools.islice(frames, self._affordable_frames):
            if self._time(frame) >= moment - _ROUNDING_S:
                break
        return frame

    def _decode_from(self, moment: float) -> Iterator[av.VideoFrame]:
        """Frames from the last keyframe at or before `moment`."""
        lead = 0.0
        while True:
            self._seek(moment - lead)
            frames = (frame for frame in self._container.decode(self._stream) if frame.pts is not None)
            if self._container.format.name not in ("mpegts", "avi"):
                return frames
            # A seek may land too late: a transport stream has no index, and an AVI's goes by the order of decoding.
            first = next((frame for frame in frames if frame.key_frame), None)
            if first and (self._time(first) <= moment + _ROUNDING_S or lead > moment):
                return itertools.chain([first], frames)
            if lead > moment:
                return iter(())
            lead = 2 * lead + 0.5

    def _seek(self, moment: float) -> None:
        stamp = round((moment + self._start) / self._tick)
        try:
            self._container.seek(stamp, stream=self._stream)
        except av.error.PermissionError:  # an AVI's answer where no keyframe is that early
            self._container.seek(stamp, stream=self._stream, backward=False)

    def _time(self, frame: av.VideoFrame) -> float:
        return (frame.pts or 0) * self._tick - self._start

    def _picture(self, frame: av.VideoFrame) -> Picture:
        picture = picture_of(frame, self._stream.sample_aspect_ratio or Fraction(1), self._view)
        return replace(picture, time_s=max(0.0, round(self._time(frame), 6)))


def _spread(times: Floats, count: int) -> list[float]:
    """The middle of each of `count` equal runs of frames."""
    return [float(times[int((run + 0.5) * len(times) / count)]) for run in range(count)]


def _snapped_to(keyframes: list[float], moments: list[float]) -> list[float]:
    """Each moment, or the nearest keyframe if that is within reach. Several may share one.

    A later keyframe must be twice as near as an earlier, since it may begin another shot.
    """

    def snapped(moment: float) -> float:
        near = (it for it in keyframes if abs(it - moment) <= KEYFRAME_REACH_S)
        return min(near, key=lambda it: max(moment - it, 2 * (it - moment)), default=moment)

    return sorted(set(map(snapped, moments)))


def _check_length(seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise TooLarge(f"The video is longer than the limit of {MOST_HOURS} hours.")
