"""The parts of the SigLIP indexes: runs of frames whose vectors FAISS holds coarsely, in files that never change."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import faiss
import numpy as np

from indexer.catalogue.catalogue import Catalogue
from indexer.indexes import faiss_files
from indexer.indexes.mapped_file import MappedFile
from indexer.indexes.segment import Hits
from indexer.passes.siglip import store
from models.arrays import Floats, Ints, Mask, largest
from models.siglip.windows import STORED, WIDTH

# Vectors held in memory at once. A sample of this size trains the codes, and gives a part's mean.
_BATCH = 8192
# A query for windows is made this many times longer, which changes no order and lowers the error.
_QUERY_LENGTH = 100


@dataclass(frozen=True)
class TextPart:
    """The vectors of whole pictures, at four bits a number. `frame_ids` (N,), rising, names the rows of `codes`.

    A sentence's cosines with all pictures lie close together, so fewer bits would lose its best matches.
    """

    ROWS_A_FRAME: ClassVar[int] = 1
    frame_ids: Ints
    codes: Any

    @staticmethod
    def read(catalogue: Catalogue, frame_ids: Ints) -> tuple[Ints, Floats]:
        """The (N,) frames found in the catalogue, and their (N, ROWS_A_FRAME, 768) vectors."""
        found, vectors = store.read(catalogue, frame_ids)
        return found, vectors[:, None]

    @staticmethod
    def empty_codes() -> Any:
        return faiss.IndexScalarQuantizer(WIDTH, faiss.ScalarQuantizer.QT_4bit, faiss.METRIC_INNER_PRODUCT)

    @classmethod
    def build(cls, catalogue: Catalogue, frame_ids: Ints) -> Self | None:
        """None if none of the frames has its vectors."""
        codes, at_once = cls.empty_codes(), _BATCH // cls.ROWS_A_FRAME
        _, sample = cls.read(catalogue, frame_ids[:: len(frame_ids) // at_once + 1])
        if not len(sample):
            return None
        codes.train(sample.reshape(-1, WIDTH))
        found = []
        for start in range(0, len(frame_ids), at_once):
            present, vectors = cls.read(catalogue, frame_ids[start : start + at_once])
            found.append(present)
            codes.add(vectors.reshape(-1, WIDTH))
        return cls(np.concatenate(found), codes) if codes.ntotal else None

    @classmethod
    def load(cls, directory: Path) -> Self:
        codes = faiss_files.index_in(MappedFile(directory / "codes.faiss"))
        return cls(np.load(directory / "frames.npy"), codes)

    def save(self, directory: Path) -> None:
        np.save(directory / "frames.npy", self.frame_ids)
        faiss_files.save(self.codes, directory / "codes.faiss")

    @cached_property
    def mean(self) -> Floats:
        """(768,), of an even sample of its vectors."""
        rows = np.arange(0, self.codes.ntotal, self.codes.ntotal // _BATCH + 1)
        mean: Floats = self.codes.reconstruct_batch(rows).mean(axis=0)
        return mean

    def search(self, vector: Floats, allowed: Mask, count: int) -> Hits:
        """The allowed frames whose best row has the largest estimated product with a (768,) vector."""
        bitmap = np.packbits(allowed[self.frame_ids].repeat(self.ROWS_A_FRAME), bitorder="little")
        only = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
        [products], [rows] = self.codes.search(vector[None], count * self.ROWS_A_FRAME, params=only)
        positions, firsts = np.unique(rows[rows >= 0] // self.ROWS_A_FRAME, return_index=True)
        best = largest(products[firsts], count)
        return Hits(self.frame_ids[positions[best]], products[firsts[best]])


class WindowPart(TextPart):
    """The vectors of all stored windows, the whole among them, at one bit a number (RaBitQ: Gao and Long, 2024)."""

    ROWS_A_FRAME = len(STORED)

    @staticmethod
    def read(catalogue: Catalogue, frame_ids: Ints) -> tuple[Ints, Floats]:
        return store.read_windows(catalogue, frame_ids)

    @staticmethod
    def empty_codes() -> Any:
        codes = faiss.IndexRaBitQ(WIDTH, faiss.METRIC_INNER_PRODUCT)
        codes.qb = 4  # the query is rounded to this many bits, so that products are bit counts
        return codes

    @cached_property
    def mean(self) -> Floats:
        """The codes are signs about the mean of their training sample."""
        return np.asarray(faiss.vector_to_array(self.codes.center))

    def search(self, vector: Floats, allowed: Mask, count: int) -> Hits:
        """FAISS's error grows with the query's distance from the mean. Beside a long query, the mean is negligible."""
        hits = super().search(_QUERY_LENGTH * vector, allowed, count)
        return Hits(hits.frame_ids, hits.scores / _QUERY_LENGTH)
