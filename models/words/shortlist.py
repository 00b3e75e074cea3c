"""The nearest words of a picture's thousands of dense descriptors, in half the time of an exact search.

Words are first compared along their principal axes alone, and only the best few in full.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from models.arrays import Floats, Ints
from models.jit import compiled
from models.words.codebook import Codebook

# More axes and a longer shortlist each miss fewer of the true nearest words, and cost in step.
AXES = 31
SHORTLIST = 8
# Descriptors compared at once: few enough for their rough distances to stay in the processor's cache.
BATCH = 96
# Words are dealt into this many lanes, whose minima vector instructions find all at once.
_LANES = 64


@dataclass(frozen=True)
class _Projection:
    """`descriptors @ axes + offset`, times the (AXES + 1, K) `words`, orders words by rough distance."""

    axes: Floats
    offset: Floats
    words: Floats


def nearest(descriptors: Floats, codebook: Codebook, count: int) -> tuple[Ints, Floats]:
    """As `Codebook.nearest`, to which a codebook that is tiny or has two levels is left."""
    if len(codebook.cells) > 1 or len(codebook) < _LANES or count > SHORTLIST:
        return codebook.nearest(descriptors, count)
    words = np.ascontiguousarray(codebook.words, np.float32)
    descriptors = np.ascontiguousarray(descriptors, np.float32)
    projection = _project(words.tobytes(), words.shape[1])
    reduced = descriptors @ projection.axes + projection.offset
    found = np.empty((len(descriptors), SHORTLIST), np.int64)
    distances = np.empty(found.shape, np.float32)
    for start in range(0, len(descriptors), BATCH):
        batch = slice(start, start + BATCH)
        _shortlist((reduced[batch] @ projection.words).view(np.int32), len(words), found[batch])
    _rank(descriptors, words, found, distances)
    return found[:, :count], distances[:, :count]


@lru_cache(maxsize=16)
def _project(packed_words: bytes, dimension: int) -> _Projection:
    words = np.frombuffer(packed_words, np.float32).reshape(-1, dimension)
    mean = words.mean(axis=0)
    axes = np.linalg.svd(words - mean, full_matrices=False)[2][:AXES].T
    reduced = (words - mean) @ axes
    # −2x·w + ‖w‖², plus enough to stay positive for descriptors no longer than twice the longest word.
    lengths = (reduced**2).sum(axis=1) + 9 * (words**2).sum(axis=1).max()
    table = np.vstack([-2 * reduced.T, lengths])
    padded = np.pad(table, ((0, 0), (0, -len(words) % _LANES)))
    return _Projection(np.pad(axes, ((0, 0), (0, 1))), np.append(-mean @ axes, np.float32(1)), padded)


@compiled
def _shortlist(rough: Ints, size: int, found: Ints) -> None:
    """The columns of each row's smallest values. `rough` is positive floats' bits, which sort alike."""
    taken = np.int32(2**31 - 1)
    depth = rough.shape[1] // _LANES
    minima = np.empty(_LANES, np.int32)
    for point in range(len(rough)):
        row = rough[point]
        row[size:] = taken
        lanes = row.reshape(depth, _LANES)
        minima[:] = taken
        for level in range(depth):
            for lane in range(_LANES):
                minima[lane] = min(minima[lane], lanes[level, lane])
        for place in range(SHORTLIST):
            # The lane rides in the lowest bits, so that one minimum finds both the value and where it is.
            best = taken
            for lane in range(_LANES):
                best = min(best, np.int32(minima[lane] & -_LANES | lane))
            lane = int(best) & (_LANES - 1)
            winner, second = 0, taken
            for level in range(depth):
                winner = level if lanes[level, lane] == minima[lane] else winner
            lanes[winner, lane] = taken
            for level in range(depth):
                second = min(second, lanes[level, lane])
            minima[lane] = second
            found[point, place] = winner * _LANES + lane


@compiled
def _rank(descriptors: Floats, words: Floats, found: Ints, distances: Floats) -> None:
    """Sort each descriptor's shortlist by exact squared distance."""
    for point in range(len(descriptors)):
        for place in range(SHORTLIST):
            word, distance = found[point, place], np.float32(0)
            for axis in range(descriptors.shape[1]):
                gap = descriptors[point, axis] - words[word, axis]
                distance += gap * gap
            while place and distances[point, place - 1] > distance:
                found[point, place] = found[point, place - 1]
                distances[point, place] = distances[point, place - 1]
                place -= 1
            found[point, place], distances[point, place] = word, distance
