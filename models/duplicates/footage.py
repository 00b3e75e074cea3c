"""Whether one video is a copy of another, judged by their streams, by frames at the same moments, and by sound."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from models.arrays import Bytes, Floats
from models.duplicates.differences import LEAST_CONTRAST, Difference, difference
from models.duplicates.likeness import Likeness, sign
from models.duplicates.placement import WHOLE, averaged, overlay

# Encoders pad the start and the end by a few frames. A clip that was trimmed by more is another video.
SAME_LENGTH_S = 0.25
# Two clips from one fixed camera look alike, so at one size a copy must have under this share of the other's bytes.
RECOMPRESSED_BELOW = 0.6
# Video is compressed harder than photos are, so its frames may differ by so many times as much.
LEEWAY = 2.5
# The loudness of one sound track and of its copy correlate at least this well, unless both are this steady.
SAME_SOUND, STEADY = 0.8, 0.002


@dataclass(frozen=True)
class Footage:
    """A video's `pixels` a frame, and the bytes and hashes of its two streams.

    `moments` gives the (H, W, 3) frames around each of some times, and `loudness` the sound's level over time.
    """

    pixels: int
    picture_bytes: int
    sound_bytes: int
    picture_hash: bytes
    sound_hash: bytes
    moments: Iterable[list[Bytes]]
    loudness: Callable[[], Floats]


def is_same_length(a_s: float, b_s: float) -> bool:
    return min(a_s, b_s) > 0 and abs(a_s - b_s) <= SAME_LENGTH_S


def compare_footage(a: Footage, b: Footage) -> Likeness | None:
    """Of two videos of one length. None unless every moment shows the same picture."""
    larger = sign(a.pixels - b.pixels)
    if a.picture_hash == b.picture_hash:
        if a.sound_hash == b.sound_hash:
            return Likeness("remuxed")
        better, is_edited = sign(a.sound_bytes - b.sound_bytes), False
    else:
        fewer, more = sorted([a.picture_bytes, b.picture_bytes])
        if not larger and fewer > RECOMPRESSED_BELOW * more:
            return None
        found = _differences(a.moments, b.moments)
        if not found:
            return None
        better, is_edited = larger or sign(a.picture_bytes - b.picture_bytes), any(it.edit for it in found)
    if is_edited or (a.sound_bytes and b.sound_bytes and not _is_same_sound(a.loudness(), b.loudness())):
        return Likeness("edited", earlier=better, larger=larger)
    return Likeness("resized" if larger else "re-encoded", sharper=better, earlier=better, larger=larger)


def _differences(a: Iterable[list[Bytes]], b: Iterable[list[Bytes]]) -> list[Difference]:
    """At each moment that is not blank, between the two frames that are most alike. Empty if any shows two pictures."""
    found = []
    for first, second in zip(a, b, strict=True):
        if not first or not second:
            return []
        small = [np.array([averaged(it, (64, 64)) for it in each], np.float32) for each in (first, second)]
        gaps = np.array([np.abs(small[1] - it).mean(axis=(1, 2, 3)) for it in small[0]])
        i, j = np.unravel_index(gaps.argmin(), gaps.shape)
        if max(small[0][i].std(axis=(0, 1)).max(), gaps[i, j]) < 2 * LEAST_CONTRAST:
            continue
        if not (change := difference(*overlay(first[i], second[j], WHOLE), LEEWAY)):
            return []
        found.append(change)
    return found


def _is_same_sound(a: Floats, b: Floats) -> bool:
    a, b = a[: len(b)], b[: len(a)]
    if len(a) < 3 or max(a.std(), b.std()) < STEADY:
        return True
    return bool(min(a.std(), b.std()) > 0 and np.corrcoef(a, b)[0, 1] >= SAME_SOUND)
