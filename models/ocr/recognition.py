"""Reading one line of text, by a network trained with connectionist temporal classification (CTC)."""

import cv2
import numpy as np

from models.arrays import Bytes, Floats
from models.features.session import open_session
from models.ocr import graph
from models.ocr.detection import as_input, resize

HEIGHT = 48
# A longer line is narrowed, since attention's time grows with the square of the width.
MOST_WIDTH = 4000
_BLANK = 0


class Recogniser:
    """The network that spells a line. Thread-safe."""

    def __init__(self, threads: int) -> None:
        model = graph.load("rec")
        [alphabet] = (it.value.splitlines() for it in model.metadata_props if it.key == "character")
        self._characters = np.array(["", *alphabet, " "])
        self._session = open_session(graph.quantised(model), threads)

    def read(self, pixels: Bytes, outline: Floats) -> tuple[str, float]:
        """The text within (4, 2) corners, clockwise from its top left, and its characters' mean probability."""
        [[steps]] = self._session.run(None, {"x": as_input(_straightened(pixels, outline))})
        best = steps.argmax(axis=1)
        starts = np.flatnonzero((best != _BLANK) & (np.diff(best, prepend=_BLANK) != 0))
        text = " ".join("".join(self._characters[best[starts]]).split())
        return text, float(steps[starts, best[starts]].mean()) if text else 0.0


def sides(outlines: Floats) -> tuple[Floats, Floats]:
    """The length and the height of each (..., 4, 2) outline."""
    first = outlines[..., 0, :]
    length, height = (np.linalg.norm(outlines[..., corner, :] - first, axis=-1) for corner in (1, 3))
    return length, height


def _straightened(pixels: Bytes, outline: Floats) -> Bytes:
    length, height = (max(1, round(float(side))) for side in sides(outline))
    # From the crop's pixels to the picture's. OpenCV counts from a pixel's centre, an outline from its corner.
    along, down = (outline[1] - outline[0]) / length, (outline[3] - outline[0]) / height
    transform = np.column_stack([along, down, outline[0] + (along + down) / 2 - 0.5])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(pixels, transform, (length, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    width = np.clip(round(HEIGHT * length / height), HEIGHT // 2, MOST_WIDTH)
    return resize(np.asarray(crop, np.uint8), int(width), HEIGHT)
