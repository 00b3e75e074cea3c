"""`code_words` as compiled loops, for indexing many pictures with a codebook that compares binary codes.

They take a third of the time: 0.43 against 1.30 ms a picture with 262,144 words, and 0.24 against 0.81 on two
threads, which is ten minutes in a million pictures. `python -m benchmarks.word_coding` measures it.
"""

import numpy as np

from models.arrays import Bytes, Floats, Ints
from models.features.keypoints import Keypoints
from models.jit import compiled, ones
from models.words.codebook import PROBED_CELLS, Codebook
from models.words.match_kernel import _ROTATION, _THERMOMETER, CodedWords, code_words

# A distance and a position share one number, so that the least of them is found by vector instructions.
_POSITIONS = 1 << 20
# (16, 256, 128): what each value of a code's byte adds to the rotated descriptor, for each of its 16 cells.
_ROTATED_BYTES = (
    np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) @ _ROTATION.reshape(16, 8, 128)
).astype(np.int16)
_ROTATED_HALVES = _ROTATION.sum(axis=0) / 2


class BulkCoder:
    """Threads may share one."""

    def __init__(self, codebook: Codebook) -> None:
        self._codebook, words = codebook, codebook.binary
        self._cells, self._codes = (_quarters(codes).T.copy() for codes in (words.cells, words.codes))
        self._starts = np.searchsorted(words.cell_of, np.arange(len(words.cells) + 1))
        self._rotated_words = codebook.words @ _ROTATION

    def __call__(self, keypoints: Keypoints) -> CodedWords:
        if not len(keypoints):
            return code_words(keypoints, self._codebook)
        nearest = _nearest(_quarters(keypoints.codes), self._cells, self._codes, self._starts)
        x, y = keypoints.positions.T.copy()
        words, rows = np.unique(self._codebook.binary.ids[nearest], return_inverse=True)
        signs = _residuals(words, rows, keypoints.codes, self._rotated_words, _ROTATED_BYTES) > 0
        return CodedWords(words, np.hstack([np.packbits(signs, axis=1), _arrangement(rows, x, y)]))


def _quarters(codes: Bytes) -> Ints:
    return np.ascontiguousarray(codes).view(np.int64)


@compiled
def _nearest(codes: Ints, cells: Ints, words: Ints, starts: Ints) -> Ints:
    """For (N, 4) codes, the nearest of (4, K) words in the nearest few of (4, C) cells."""
    found = np.empty(len(codes), np.int64)
    to_cells, to_words = np.empty(cells.shape[1], np.int32), np.empty(np.diff(starts).max(), np.int32)
    for point, code in enumerate(codes):
        _measure(code, cells, 0, to_cells)
        least = _POSITIONS
        for _ in range(min(PROBED_CELLS, len(to_cells))):
            cell = _least(to_cells) % _POSITIONS
            to_cells[cell] = 257 * _POSITIONS
            in_cell = to_words[: starts[cell + 1] - starts[cell]]
            _measure(code, words, starts[cell], in_cell)
            distance, position = divmod(_least(in_cell), _POSITIONS)
            if distance < least:
                least, found[point] = distance, starts[cell] + position
    return found


@compiled
def _measure(code: Ints, others: Ints, start: int, distances: Ints) -> None:
    a, b, c, d = others[0, start:], others[1, start:], others[2, start:], others[3, start:]
    e, f, g, h = code[0], code[1], code[2], code[3]
    for at in range(len(distances)):
        bits = ones(a[at] ^ e) + ones(b[at] ^ f) + ones(c[at] ^ g) + ones(d[at] ^ h)
        distances[at] = bits * _POSITIONS + at


@compiled
def _least(values: Ints) -> int:
    least: int = values[0]
    for at in range(len(values)):
        least = min(least, values[at])
    return least


@compiled
def _residuals(words: Ints, rows: Ints, codes: Bytes, rotated_words: Floats, rotated_bytes: Ints) -> Floats:
    """(W, 128), rotated. Each of the (N, 32) codes belongs to the word at its row."""
    residuals, rotated = np.zeros((len(words), 128), np.float32), np.empty(128, np.int16)
    for point, row in enumerate(rows):
        rotated[:] = 0
        squared_length = 32  # a value is 0.5, 1.5 or 2.5, and so its square 0.25, 2 more, or 4 more again
        for cell in range(16):
            low, high = codes[point, cell], codes[point, 16 + cell]
            squared_length += 2 * ones(low) + 4 * ones(high)
            of_low, of_high = rotated_bytes[cell, low], rotated_bytes[cell, high]
            for axis in range(128):
                rotated[axis] += of_low[axis] + of_high[axis]
        scale, centre, summed = np.float32(squared_length**-0.5), rotated_words[words[row]], residuals[row]
        for axis in range(128):
            summed[axis] += (np.float32(rotated[axis]) + _ROTATED_HALVES[axis]) * scale - centre[axis]
    return residuals


@compiled
def _arrangement(rows: Ints, x: Floats, y: Floats) -> Bytes:
    """(W, 4): each word's WSA values, as thermometers."""
    counters = np.zeros((rows.max() + 1, 4))
    for point, row in enumerate(rows):
        left = top = both = np.int32(0)
        for other in range(len(x)):
            is_left, is_top = x[other] > x[point], y[other] > y[point]
            left, top, both = (
                np.int32(left + is_left),
                np.int32(top + is_top),
                np.int32(both + is_left * is_top),
            )
        counters[row, 0] += both
        counters[row, 1] += top - both
        counters[row, 2] += left - both
        counters[row, 3] += len(x) - 1 - left - top + both

    thermometers = np.zeros(counters.shape, np.uint8)
    for row, total in enumerate(counters.sum(axis=1)):
        for quadrant in range(4):
            share, passed = np.float32(counters[row, quadrant] / max(total, 1)), 0
            for step in range(8):
                passed += share > _THERMOMETER[step]
            thermometers[row, quadrant] = 0xFF00 >> passed & 0xFF
    return thermometers
