"""The parts of the SigLIP indexes: runs of frames whose vectors FAISS holds coarsely, in files that never change.

A large part is divided into cells of like vectors, and a search reads only the cells that suit it best.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from indexer.catalogue.catalogue import Catalogue
from indexer.indexes import faiss_files
from indexer.indexes.mapped_file import MappedFile
from indexer.indexes.segment import Hits
from indexer.passes.siglip import store
from models.arrays import Floats, Ints, Mask, largest, unit
from models.siglip.windows import STORED, WIDTH
from models.words.codebook import KMEANS_ROUNDS

# A part with so many frames is divided. A smaller one is read whole in a millisecond or two.
DIVIDED_FROM = 10_000
# Its cells number this share of the root of its vectors. More miss fewer matches, and take longer to fill.
CELLS_A_ROOT = 0.5
# Vectors held in memory at once. A sample of this size trains the codes and the cells, and gives a part's mean.
_BATCH = 16_384
# A query for windows is made this many times longer, which changes no order and lowers the error.
_QUERY_LENGTH = 100


@dataclass(frozen=True)
class TextPart:
    """The vectors of whole pictures, at four bits a number. `codes` has them in the order of the (N,) `frame_ids`.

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
    def empty_codes(cells: str) -> Any:
        """`cells` is the start of a description for FAISS's factory."""
        return faiss.index_factory(WIDTH, f"{cells}SQ4", faiss.METRIC_INNER_PRODUCT)

    @classmethod
    def build(cls, catalogue: Catalogue, frame_ids: Ints) -> Self | None:
        """None if none of the frames has its vectors."""
        at_once = _BATCH // cls.ROWS_A_FRAME
        sample = cls.read(catalogue, frame_ids[:: len(frame_ids) // at_once + 1])[1].reshape(-1, WIDTH)
        if not len(sample):
            return None
        if len(frame_ids) < DIVIDED_FROM:
            codes = cls.empty_codes("")
        else:
            centroids = _centroids(sample, len(frame_ids) * cls.ROWS_A_FRAME)
            codes = cls.empty_codes(f"IVF{len(centroids)},")
            codes.quantizer.add(centroids)
        codes.train(sample)
        found = []
        for start in range(0, len(frame_ids), at_once):
            present, vectors = cls.read(catalogue, frame_ids[start : start + at_once])
            found.append(present)
            _add(codes, vectors)
        return cls(np.concatenate(found), codes) if codes.ntotal else None

    @classmethod
    def load(cls, directory: Path) -> Self:
        codes = faiss_files.index_in(MappedFile(directory / "codes.faiss"))
        return cls(np.load(directory / "frames.npy"), codes)

    def save(self, directory: Path) -> None:
        np.save(directory / "frames.npy", self.frame_ids)
        faiss_files.save(self.codes, directory / "codes.faiss")

    @property
    def is_divided(self) -> bool:
        return isinstance(self.codes, faiss.IndexIVF)

    @cached_property
    def mean(self) -> Floats:
        """(768,), to about 0.02 of a length: that of its cells, or of an even sample of its vectors."""
        if not self.is_divided:
            return self._undivided_mean()
        sizes = np.array([self.codes.get_list_size(cell) for cell in range(self.codes.nlist)], np.float32)
        mean: Floats = sizes @ self.codes.quantizer.reconstruct_n() / sizes.sum()
        return mean

    def search(self, vector: Floats, allowed: Mask, count: int, share: float) -> Hits:
        """The allowed frames whose best row has the largest estimated product with a (768,) vector.

        A divided part reads this `share` of its cells.
        """
        chosen = allowed.take(self.frame_ids)
        ids_a_frame = 1 if self.is_divided else self.ROWS_A_FRAME
        bitmap = np.packbits(chosen if ids_a_frame == 1 else chosen.repeat(ids_a_frame), bitorder="little")
        only = faiss.IDSelectorBitmap(bitmap)
        if self.is_divided:
            parameters = faiss.SearchParametersIVF(sel=only, nprobe=math.ceil(share * self.codes.nlist))
        else:
            parameters = faiss.SearchParameters(sel=only)
        [products], [ids] = self.codes.search(vector[None], count * self.ROWS_A_FRAME, params=parameters)
        positions, firsts = np.unique(ids[ids >= 0] // ids_a_frame, return_index=True)
        best = largest(products[firsts], count)
        return Hits(self.frame_ids[positions[best]], products[firsts[best]])

    def _undivided_mean(self) -> Floats:
        rows = np.arange(0, self.codes.ntotal, self.codes.ntotal // _BATCH + 1)
        mean: Floats = self.codes.reconstruct_batch(rows).mean(axis=0)
        return mean


class WindowPart(TextPart):
    """The vectors of all stored windows, the whole among them, at one bit a number (RaBitQ: Gao and Long, 2024)."""

    ROWS_A_FRAME = len(STORED)

    @staticmethod
    def read(catalogue: Catalogue, frame_ids: Ints) -> tuple[Ints, Floats]:
        return store.read_windows(catalogue, frame_ids)

    @staticmethod
    def empty_codes(cells: str) -> Any:
        codes = faiss.index_factory(WIDTH, f"{cells}RaBitQ", faiss.METRIC_INNER_PRODUCT)
        codes.qb = 4  # the query is rounded to this many bits, so that products are bit counts
        return codes

    def search(self, vector: Floats, allowed: Mask, count: int, share: float) -> Hits:
        """FAISS's error grows with the query's distance from the mean. Beside a long query, the mean is negligible."""
        hits = super().search(_QUERY_LENGTH * vector, allowed, count, share)
        return Hits(hits.frame_ids, hits.scores / _QUERY_LENGTH)

    def _undivided_mean(self) -> Floats:
        """The codes are signs about the mean of their training sample."""
        return np.asarray(faiss.vector_to_array(self.codes.center))


def _centroids(sample: Floats, vectors: int) -> Floats:
    """The cells for so many vectors: directions from their mean, all equally far out.

    So the nearest cell of a picture is also the one with which its centred vector has the largest product.
    """
    cells, mean = min(round(CELLS_A_ROOT * math.sqrt(vectors)), len(sample)), sample.mean(axis=0)
    kmeans = faiss.Kmeans(WIDTH, cells, niter=KMEANS_ROUNDS, spherical=True, min_points_per_centroid=1)
    kmeans.train(unit(centred := sample - mean))
    centroids: Floats = mean + kmeans.centroids * (centred @ kmeans.centroids.T).max(axis=1).mean()
    return centroids


def _add(codes: Any, vectors: Floats) -> None:
    """Add the (N, R, 768) vectors of the next frames. In cells, a frame's vectors share its position as their id."""
    rows = vectors.reshape(-1, WIDTH)
    if not isinstance(codes, faiss.IndexIVF):
        codes.add(rows)
    elif len(rows):
        # FAISS is handed bare pointers, so these arrays must have names until it returns.
        ids = (codes.ntotal + np.arange(len(rows))) // vectors.shape[1]
        cells = faiss.knn(rows, codes.quantizer.reconstruct_n(), 1)[1].ravel()
        add_preassigned(codes, rows, cells, ids)
