"""`code_words` as compiled loops, for indexing many pictures with a codebook that compares binary codes.

They take a third of the time of FAISS and numpy, which is ten minutes in a million pictures.
`python -m benchmarks.speed.word_coding` measures it.
"""

import numpy as np

from models.arrays import Bytes, Floats, Ints
from models.features.keypoints import Keypoints
from models.jit import compiled, ones
from models.words.codebook import Codebook
from models.words.match_kernel import _ROTATION, _THERMOMETER, CodedWords, code_words

# (16, 256, 128): what each value of a code's byte adds to the rotated descriptor, for each of its 16 cells.
_ROTATED_BYTES = (
    np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) @ _ROTATION.reshape(16, 8, 128)
).astype(np.int16)
_ROTATED_HALVES = _ROTATION.sum(axis=0) / 2


class BulkCoder:
    """Threads may share one."""

    def __init__(self, codebook: Codebook) -> None:
        self._codebook = codebook
        self._rotated_words = codebook.words @ _ROTATION

    def __call__(self, keypoints: Keypoints) -> CodedWords:
        if not len(keypoints):
            return code_words(keypoints, self._codebook)
        nearest = self._codebook.binary_search(keypoints.codes, 1)[:, 0]
        x, y = keypoints.positions.T.copy()
        words, rows = np.unique(self._codebook.binary.ids[nearest], return_inverse=True)
        signs = _residuals(words, rows, keypoints.codes, self._rotated_words, _ROTATED_BYTES) > 0
        return CodedWords(words, np.hstack([np.packbits(signs, axis=1), _arrangement(rows, x, y)]))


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
