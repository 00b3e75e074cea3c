"""Each frame as the text model sees it: a unit vector that can be compared with a sentence's."""

import json

import numpy as np

from indexer.catalogue.catalogue import Catalogue
from models.arrays import Floats, Ints

_VALUE = np.dtype("<f2")
WIDTH = 768


def store(catalogue: Catalogue, frame_id: int, vector: Floats) -> None:
    """Within a transaction. A frame that was deleted meanwhile gets none."""
    catalogue.execute(
        "REPLACE INTO text_vectors SELECT id, ? FROM frames WHERE id = ?",
        [vector.astype(_VALUE).tobytes(), frame_id],
    )


def read(catalogue: Catalogue, frame_ids: Ints) -> tuple[Ints, Floats]:
    """The (N,) frames that have one, in order of id, and their (N, 768) vectors."""
    rows = catalogue.execute(
        """SELECT frame, vector FROM text_vectors
           WHERE frame IN (SELECT value FROM json_each(?)) AND length(vector) = ? ORDER BY frame""",
        [json.dumps(frame_ids.tolist()), WIDTH * _VALUE.itemsize],
    ).fetchall()
    vectors = np.frombuffer(b"".join(row[1] for row in rows), _VALUE).reshape(-1, WIDTH)
    return np.array([row[0] for row in rows], np.int64), vectors.astype(np.float32)
