"""Choosing a video's frames so that every shot has one, without decoding more than it takes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from indexer.media.picture import Picture
from models.arrays import Bytes, Floats

# The video is probed this often, so no shot this long passes unseen. NTSC's second is a little over one.
PROBE_EVERY_S = 1.002
# A keyframe costs about as much to decode as this many other frames.
KEYFRAME_COST = 4
# Frames are compared at this many pixels a side, and shifted by up to so many, so that a pan is not a cut.
SKETCH_SIDE = 49
MOST_SHIFT = 8
# Sketches that differ by more than this share of their contrast are two shots: extra frames traded for missed ones.
LEAST_CHANGE = 0.25
# In levels. It keeps the noise of a blank or dark frame from counting as change.
LEAST_CONTRAST = 8

_WHOLLY_NEW = 1000.0  # more than any change between two sketches

Frame = TypeVar("Frame")


@dataclass(frozen=True)
class _Sample:
    picture: Picture
    sketch: Bytes
    change: float
    """From the sample before; infinite for one of the regular samples, which are never dropped."""


def probe_times(times: Floats, keyframes: Floats, affordable_frames: int) -> list[float]:
    """A frame's time for every second, a keyframe's where possible; keyframes alone if that costs too much."""
    chosen, cost = [float(times[0])], KEYFRAME_COST
    while (last := chosen[-1]) < times[-1] and times[-1] - last > PROBE_EVERY_S / 2:
        reach = last + PROBE_EVERY_S
        keyframe = keyframes[max(0, int(np.searchsorted(keyframes, reach, "right")) - 1)]
        if last < keyframe <= reach:
            chosen.append(float(keyframe))
            cost += KEYFRAME_COST
        else:
            start, stop = np.searchsorted(times, [last, reach], "right").tolist()
            chosen.append(float(times[max(start, stop - 1)]))
            cost += max(1, stop - start)
    if cost <= affordable_frames:
        return chosen
    count = min(len(keyframes), affordable_frames // KEYFRAME_COST)
    return [float(keyframes[number * len(keyframes) // count]) for number in range(count)]


def sample_shots(
    probes: Iterable[tuple[Frame, Bytes, bool]], render: Callable[[Frame], Picture], most: int
) -> list[Picture]:
    """The regular samples, and each other frame that is unlike its neighbours.

    A probe is a frame, its sketch, and whether it is a regular sample.
    """
    samples: list[_Sample] = []
    for frame, sketch, is_regular in probes:
        change = _change(samples[-1].sketch, sketch) if samples else _WHOLLY_NEW
        if change <= LEAST_CHANGE:
            if not is_regular:
                continue
            if np.isfinite(samples[-1].change):
                samples.pop()  # the regular sample serves that shot too
        samples.append(_Sample(render(frame), sketch, np.inf if is_regular else change))
        if len(samples) > most:
            del samples[int(np.argmin([sample.change for sample in samples]))]
    return [sample.picture for sample in samples]


def _change(one: Bytes, other: Bytes) -> float:
    """The least mean difference over all shifts, as a share of the contrast."""
    fine = np.array([one, other], np.float32)
    # Squares of four pixels are compared, so that a shift can be half of one.
    pair = (fine[:, 1:, 1:] + fine[:, 1:, :-1] + fine[:, :-1, 1:] + fine[:, :-1, :-1]) / 4
    contrast = np.abs(pair - pair.mean(axis=(1, 2), keepdims=True)).mean()
    middle = pair[0, MOST_SHIFT:-MOST_SHIFT, MOST_SHIFT:-MOST_SHIFT]
    shifted = np.lib.stride_tricks.sliding_window_view(pair[1], middle.shape)
    differences = np.abs(shifted[..., ::2, ::2, :] - middle[::2, ::2]).mean(axis=(-3, -2, -1))
    return float(differences.min() / max(contrast, LEAST_CONTRAST))
