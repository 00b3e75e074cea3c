"""Each frame's SigLIP 2 vectors in the catalogue: one for the whole picture, and one for each stored window."""

import json
from typing import Any

import numpy as np

from indexer.catalogue.catalogue import Catalogue
from models.arrays import Floats, Ints
from models.siglip import window_codes
from models.siglip.window_codes import WINDOW_CODES
from models.siglip.windows import WIDTH

_VALUE = np.dtype("<f2")


def store(catalogue: Catalogue, frame_id: int, whole: Floats, windows: Floats | None = None) -> None:
    """Within a transaction: a (768,) vector and (9, 768) windows. A frame that was deleted meanwhile gets none."""
    codes = None if windows is None else window_codes.encode(whole, windows)
    catalogue.execute(
        "REPLACE INTO text_vectors SELECT id, ?, ? FROM frames WHERE id = ?",
        [whole.astype(_VALUE).tobytes(), codes, frame_id],
    )


def read(catalogue: Catalogue, frame_ids: Ints) -> tuple[Ints, Floats]:
    """The (N,) frames that have a vector of the whole picture, in order of id, and those (N, 768) vectors."""
    return _wholes(_select(catalogue, frame_ids, "vector", "true"))


def read_windows(catalogue: Catalogue, frame_ids: Ints) -> tuple[Ints, Floats]:
    """The (N,) frames that have windows, in order of id, and (N, 10, 768) vectors in the order of STORED."""
    rows = _select(catalogue, frame_ids, "vector, windows", f"length(windows) = {WINDOW_CODES.itemsize}")
    found, wholes = _wholes(rows)
    windows = window_codes.decode(wholes, np.frombuffer(b"".join(row[2] for row in rows), WINDOW_CODES))
    return found, np.concatenate([wholes[:, None], windows], axis=1)


def thumbnails_to_encode(catalogue: Catalogue, frame_ids: list[int]) -> list[tuple[int, bytes | None]]:
    """Each frame's id and JPEG. None where it already has its windows, as one copied from another collection does."""
    return catalogue.execute(
        """SELECT value, (SELECT jpeg FROM thumbnails WHERE frame = value AND NOT EXISTS (
               SELECT 1 FROM text_vectors WHERE frame = value AND windows IS NOT NULL
           )) FROM json_each(?)""",
        [json.dumps(frame_ids)],
    ).fetchall()


def _select(catalogue: Catalogue, frame_ids: Ints, columns: str, condition: str) -> list[Any]:
    return catalogue.execute(
        f"""SELECT frame, {columns} FROM text_vectors WHERE frame IN (SELECT value FROM json_each(?))
            AND length(vector) = ? AND {condition} ORDER BY frame""",
        [json.dumps(frame_ids.tolist()), WIDTH * _VALUE.itemsize],
    ).fetchall()


def _wholes(rows: list[Any]) -> tuple[Ints, Floats]:
    vectors = np.frombuffer(b"".join(row[1] for row in rows), _VALUE).reshape(-1, WIDTH)
    return np.array([row[0] for row in rows], np.int64), vectors.astype(np.float32)
