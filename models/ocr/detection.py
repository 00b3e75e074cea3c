"""Finding lines of text, by differentiable binarisation (Liao et al., 2020)."""

import math
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from models.arrays import Bytes, Floats
from models.features.session import open_session
from models.ocr import graph

# The network needs sides that are multiples of this.
STRIDE = 32
# A larger picture is taken in overlapping pieces, which bounds the memory that the network needs.
PIECE_SIDE = 896
OVERLAP = 64
# A pixel is text from this probability up, and a run of such pixels is a line if their mean reaches the second.
PIXEL_THRESHOLD = 0.3
LINE_THRESHOLD = 0.5
# The network marks a line's core. It is widened by this multiple of its area over its perimeter.
UNCLIP_RATIO = 1.6
THINNEST_CORE = 2


class Detector:
    """The network that tells which pixels are text. Thread-safe."""

    def __init__(self, threads: int) -> None:
        self._session = open_session(graph.load("det").SerializeToString(), threads)

    def text_map(self, pixels: Bytes, scale: float) -> Floats:
        """The probability of text at each pixel of the (H, W, 3) picture, at about `scale`."""
        height, width = (max(1, round(side * scale / STRIDE)) * STRIDE for side in pixels.shape[:2])
        resized = resize(pixels, width, height)
        text_map = np.zeros((height, width), np.float32)
        for (rows, kept_rows), (columns, kept_columns) in product(_pieces(height), _pieces(width)):
            [[[piece]]] = self._session.run(None, {"x": as_input(resized[rows, columns])})
            text_map[rows, columns][kept_rows, kept_columns] = piece[kept_rows, kept_columns]
        return text_map


def outlines(text_map: Floats, width: int, height: int) -> Floats:
    """(N, 4, 2): each line's corners in a picture of this size, clockwise from the top left."""
    is_text = (text_map > PIXEL_THRESHOLD).astype(np.uint8)
    found = []
    for contour in cv2.findContours(is_text, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, across, down = cv2.boundingRect(contour)
        inside = cv2.drawContours(np.zeros((down, across), np.uint8), [contour], 0, 1, -1, offset=(-x, -y))
        centre, (one, other), angle = cv2.minAreaRect(contour)
        probability = cv2.mean(text_map[y : y + down, x : x + across], inside)[0]
        if min(one, other) >= THINNEST_CORE and probability >= LINE_THRESHOLD:
            one, other = one + 1, other + 1  # a contour runs through its pixels' centres
            growth = UNCLIP_RATIO * one * other / (one + other)
            corners = cv2.boxPoints((centre, (one + growth, other + growth), angle)) + 0.5
            rightwards = np.roll(corners, -1, axis=0)[:, 0] - corners[:, 0]
            first = np.argmax(rightwards / np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1))
            found.append(np.roll(corners, -first, axis=0))
    scales = np.array([width, height]) / text_map.shape[::-1]
    return np.asarray(np.reshape(found, (-1, 4, 2)) * scales, np.float32)


def resize(pixels: Bytes, width: int, height: int) -> Bytes:
    while (
        pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height
    ):  # bilinear sampling would skip pixels
        pixels = np.asarray(cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2)), np.uint8)
    return np.asarray(cv2.resize(pixels, (width, height)), np.uint8)


def as_input(pixels: Bytes) -> Floats:
    """(1, 3, H, W), blue first and from −1 to 1, as both networks take it."""
    return np.asarray(cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5,) * 3, swapRB=True), np.float32)


def _pieces(length: int) -> Iterator[tuple[slice, slice]]:
    """Equal, overlapping spans of a side, each with the part of itself whose result is kept."""
    count = max(1, math.ceil((length - OVERLAP) / (PIECE_SIDE - OVERLAP)))
    cuts = [(length - OVERLAP) * number // count // STRIDE * STRIDE for number in range(count + 1)]
    for number in range(count):
        yield slice(cuts[number], cuts[number + 1] + OVERLAP), slice(OVERLAP // 2 if number else 0, None)
