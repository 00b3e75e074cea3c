"""From a picture to its lines of text: a quick look for any, then detection, orientation and recognition."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from models.arrays import Bytes, Floats
from models.ocr.detection import Detector, outlines
from models.ocr.recognition import Recogniser, sides

# The quick look sees this share of a picture's pixels, within these bounds. Most photos end there.
PREVIEW_SHARE = 1 / 8
PREVIEW_PIXELS = 75_000, 300_000
# Lines are looked for at this many pixels, but at a scale within these bounds.
DETECTION_PIXELS = 600_000
DETECTION_SCALES = 0.4, 2.0
# Where a quarter of the lines are then lower than this, in pixels, they are looked for again at twice the scale.
LOWEST_LINE = 12
# A picture's pixel counts grow with its length, once that is over this multiple of its width.
LONG_FROM = 2.0
# It bounds the time that one picture takes. A broadsheet's page has fewer.
MOST_LINES = 2000
# An outline this many times as long as it is high shows which way its text runs. So many are read to tell its top.
ELONGATED = 2.0
ORIENTATION_SAMPLE = 3
# A line is kept from this confidence up. The picture must also have one sure word, or textures would be read.
LEAST_CONFIDENCE = 0.5
SURE_CONFIDENCE = 0.9
SHORTEST_SURE_WORD_BYTES = 4  # in UTF-8: four Latin letters, or two Chinese characters


@dataclass(frozen=True)
class Line:
    """`outline` is (4, 2): x and y as shares of the picture's sides, clockwise from the text's top left."""

    text: str
    outline: Floats


def scale_for(area: int, width: int, height: int) -> float:
    """The scale at which a picture has `area` pixels, or a long one has as many in each screenful."""
    screenfuls = max(1, max(width, height) / min(width, height) / LONG_FROM)
    return math.sqrt(area * screenfuls / (width * height))


def preview_side(width: int, height: int) -> int:
    """The longer side at which the quick look wants a picture of this size."""
    area = np.clip(PREVIEW_SHARE * width * height, *PREVIEW_PIXELS)
    return math.ceil(max(width, height) * min(1, scale_for(int(area), width, height)))


class Reader:
    """Reads the words in upright (H, W, 3) RGB pictures. Thread-safe."""

    def __init__(self, threads: int = 1) -> None:
        self._detector, self._recogniser = Detector(threads), Recogniser(threads)

    def may_hold_text(self, pixels: Bytes, side: int) -> bool:
        """The quick look, at the picture's `preview_side`. What the detector mistakes for text is seldom elongated."""
        text_map = self._detector.text_map(pixels, side / max(pixels.shape[:2]))
        across, down = sides(outlines(text_map, *pixels.shape[1::-1]))
        return bool((np.maximum(across, down) >= ELONGATED * np.minimum(across, down)).any())

    def read(self, pixels: Bytes) -> list[Line]:
        """The lines in the order of reading, whichever way up the page lies."""
        found = self._detect(pixels)
        if not len(found):
            return []

        @cache
        def reading(number: int, turn: int) -> tuple[str, float]:
            return self._recogniser.read(pixels, np.roll(found[number], -turn, axis=0))

        def best_turn(numbers: list[int], turns: tuple[int, int]) -> int:
            """Of two opposite turns, that in which the first of these lines read better."""
            sample = numbers[:ORIENTATION_SAMPLE]
            if all(_is_sure(*reading(number, turns[0])) for number in sample):
                return turns[0]
            return max(turns, key=lambda turn: sum(_evidence(*reading(number, turn)) for number in sample))

        across, down = sides(found)
        longest_first = np.argsort(-np.maximum(across / down, down / across)).tolist()
        level = [it for it in longest_first if across[it] >= ELONGATED * down[it]]
        upright = [it for it in longest_first if down[it] >= ELONGATED * across[it]]
        level_turn, upright_turn = best_turn(level, (0, 2)), best_turn(upright, (1, 3))
        page_turn = upright_turn if down[upright].sum() > across[level].sum() else level_turn
        turns = np.full(len(found), page_turn)
        turns[level], turns[upright] = level_turn, upright_turn

        readings = [reading(number, turn) for number, turn in enumerate(turns.tolist())]
        if not any(_is_sure(*it) for it in readings):
            return []
        return [
            Line(readings[it][0], (np.roll(found[it], -turns[it], axis=0) / pixels.shape[1::-1]).clip(0, 1))
            for it in _reading_order(found, page_turn)
            if readings[it][1] >= LEAST_CONFIDENCE
        ]

    def _detect(self, pixels: Bytes) -> Floats:
        height, width = pixels.shape[:2]
        scale = float(np.clip(scale_for(DETECTION_PIXELS, width, height), *DETECTION_SCALES))
        while True:
            found = outlines(self._detector.text_map(pixels, scale), width, height)[:MOST_LINES]
            if scale >= 1 or not len(found):
                return found
            if scale * np.percentile(np.minimum(*sides(found)), 25) >= LOWEST_LINE:
                return found
            scale = min(1, 2 * scale)


def _is_sure(text: str, confidence: float) -> bool:
    letters = "".join(filter(str.isalnum, text))
    return confidence >= SURE_CONFIDENCE and len(letters.encode()) >= SHORTEST_SURE_WORD_BYTES


def _evidence(text: str, confidence: float) -> float:
    """Upside down, a line reads as fewer and less certain characters."""
    return len(text) * confidence**4


def _reading_order(found: Floats, turn: int) -> list[int]:
    """Row by row from the top of a page that has been turned so many quarters clockwise, and each from its left."""
    for _ in range(turn):
        found = found[..., ::-1] * np.array([1, -1], np.float32)
    x, y = found.mean(axis=1).T
    heights = np.minimum(*sides(found))
    rows: list[list[int]] = []
    for number in np.argsort(y).tolist():
        if rows and y[number] - y[rows[-1][0]] < min(heights[number], heights[rows[-1][0]]) / 2:
            rows[-1].append(number)
        else:
            rows.append([number])
    return [number for row in rows for number in sorted(row, key=lambda it: x[it])]
