"""DINOv2 in onnxruntime: what a picture looks like, as a whole and patch by patch."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from models.arrays import Bytes, Floats, unit
from models.features.patches import Patches
from models.features.session import open_session

PATCH = 14
# A longer strip is squeezed: the model has never seen one, and would get a single row of patches.
MOST_ELONGATED = 6


class Dino:
    def __init__(self, graph: Path, position_table: Floats, patches: int, threads: int = 1) -> None:
        self._patches = patches
        self._session = open_session(graph.read_bytes(), threads)
        self._positions = lru_cache(lambda rows, columns: _resized(position_table, rows, columns))

    def __call__(self, pixels: Bytes) -> tuple[Floats, Patches]:
        """An (H, W, 3) picture's (3·D,) features, whose first third is its class token, and its patches."""
        rows, columns = _grid(pixels.shape[0], pixels.shape[1], self._patches)
        shrinking = pixels.shape[0] > rows * PATCH
        method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        scaled = np.asarray(
            cv2.resize(pixels, (columns * PATCH, rows * PATCH), interpolation=method), np.uint8
        )
        patches = scaled.reshape(rows, PATCH, columns, PATCH, 3).swapaxes(1, 2).reshape(1, rows * columns, -1)
        inputs = {"patches": patches, "positions": self._positions(rows, columns)}
        summary, values = self._session.run(["summary", "values"], inputs)
        return unit(unit(summary[0]).ravel()), Patches.of(values.reshape(rows, columns, -1), scaled)


def _grid(height: int, width: int, patches: int) -> tuple[int, int]:
    proportion = min(max(height / width, 1 / MOST_ELONGATED), MOST_ELONGATED)
    rows = round((patches * proportion) ** 0.5)
    return rows, round(patches / rows)


def _resized(table: Floats, rows: int, columns: int) -> Floats:
    planes = [
        cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC)
        for plane in table.transpose(2, 0, 1)
    ]
    return np.stack(planes, axis=-1, dtype=np.float32).reshape(rows * columns, -1)
