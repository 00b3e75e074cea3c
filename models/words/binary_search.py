"""Comparing binary codes with compiled loops, for large collections. FAISS takes twice as long."""

import numpy as np

from models.arrays import Bytes, Ints
from models.jit import compiled, ones

# A distance and a position share one number, so that the least of them is found by vector instructions.
_POSITIONS = 1 << 20
_NONE = 257 * _POSITIONS


class BinarySearch:
    """Among (K, 32) `words`, sorted by `cell_of`, in the nearest few of (C, 32) `cells`. Threads may share one."""

    def __init__(self, cells: Bytes, words: Bytes, cell_of: Ints, probed_cells: int) -> None:
        self._cells, self._words = (_as_int64(codes).T.copy() for codes in (cells, words))
        self._starts = np.searchsorted(cell_of, np.arange(len(cells) + 1))
        self._probed_cells = min(probed_cells, len(cells))

    def __call__(self, codes: Bytes, count: int) -> Ints:
        """(N, count) rows of the words, nearest first. Ties go to the nearer cell, as in FAISS.

        Where those cells hold too few words, the nearest is repeated.
        """
        return _nearest(_as_int64(codes), self._cells, self._words, self._starts, self._probed_cells, count)


def sketch_distances(sketch: Bytes, sketches: Bytes) -> Ints:
    """(N,) differing bits between one (64,) sketch and (N, 64) others, as quickly as memory hands them over."""
    return _sketch_distances(_as_int64(sketch), _as_int64(sketches))


@compiled
def _sketch_distances(sketch: Ints, sketches: Ints) -> Ints:
    distances = np.empty(len(sketches), np.int16)
    for row in range(len(sketches)):
        bits = 0
        for eighth in range(8):
            bits += ones(sketches[row, eighth] ^ sketch[eighth])
        distances[row] = bits
    return distances


def _as_int64(codes: Bytes) -> Ints:
    return np.ascontiguousarray(codes).view(np.int64)


@compiled
def _nearest(codes: Ints, cells: Ints, words: Ints, starts: Ints, probed_cells: int, count: int) -> Ints:
    found = np.empty((len(codes), count), np.int64)
    to_cells = np.empty(cells.shape[1], np.int32)
    to_words = np.empty(probed_cells * np.diff(starts).max(), np.int32)
    rows = np.empty(len(to_words), np.int32)
    for point, code in enumerate(codes):
        _measure(code, cells, 0, to_cells, 0)
        measured, least = 0, -1
        for _ in range(probed_cells):
            least = _least(to_cells, least)
            start, end = starts[least % _POSITIONS], starts[least % _POSITIONS + 1]
            _measure(code, words, start, to_words[measured : measured + end - start], measured)
            for at in range(end - start):
                rows[measured + at] = start + at
            measured += end - start
        least = -1
        for place in range(count):
            least = _least(to_words[:measured], least)
            found[point, place] = found[point, 0] if least == _NONE else rows[least % _POSITIONS]
    return found


@compiled
def _measure(code: Ints, others: Ints, start: int, distances: Ints, first_position: int) -> None:
    a, b, c, d = others[0, start:], others[1, start:], others[2, start:], others[3, start:]
    e, f, g, h = code[0], code[1], code[2], code[3]
    for at in range(len(distances)):
        bits = ones(a[at] ^ e) + ones(b[at] ^ f) + ones(c[at] ^ g) + ones(d[at] ^ h)
        distances[at] = bits * _POSITIONS + first_position + at


@compiled
def _least(values: Ints, above: int) -> int:
    least, floor = np.int32(_NONE), np.int32(above)
    for at in range(len(values)):
        least = min(least, values[at] if values[at] > floor else np.int32(_NONE))
    return int(least)
