"""What a search by description reads: the text vectors at four bits a number, in parts that never change.

A sentence's cosines with all pictures lie close together, so sign sketches lose the best matches. Four bits
keep them, and the catalogue's own vectors then settle the order.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np

from indexer.catalogue import contents, text_state
from indexer.catalogue.catalogue import Catalogue, Counter
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece, published
from indexer.indexes import faiss_files
from indexer.indexes.mapped_file import MappedFile
from indexer.indexes.picture_index import MOST_DEAD
from indexer.indexes.segment import MOST_FRAMES, Hits, merge_runs
from indexer.passes.siglip import store as text_vectors
from models.arrays import Floats, Ints, Mask, largest

# So many times the results wanted are compared exactly: more misses fewer, and reads more of the catalogue.
REFINED = 3
# Vectors read at once. A sample of this size sets the range of each number.
_BATCH = 8192


@dataclass(frozen=True)
class TextPart:
    """`frame_ids` (N,), in rising order, names the rows of `codes`."""

    frame_ids: Ints
    codes: Any

    @classmethod
    def build(cls, catalogue: Catalogue, frame_ids: Ints) -> Self | None:
        """None if none of the frames is left."""
        codes = faiss.IndexScalarQuantizer(
            text_vectors.WIDTH, faiss.ScalarQuantizer.QT_4bit, faiss.METRIC_INNER_PRODUCT
        )
        _, sample = text_vectors.read(catalogue, frame_ids[:: len(frame_ids) // _BATCH + 1])
        if not len(sample):
            return None
        codes.train(sample)
        found = []
        for start in range(0, len(frame_ids), _BATCH):
            left, vectors = text_vectors.read(catalogue, frame_ids[start : start + _BATCH])
            found.append(left)
            codes.add(vectors)
        return cls(np.concatenate(found), codes) if codes.ntotal else None

    @classmethod
    def load(cls, directory: Path) -> Self:
        codes = faiss_files.index_in(MappedFile(directory / "codes.faiss"))
        return cls(np.load(directory / "frames.npy"), codes)

    def save(self, directory: Path) -> None:
        np.save(directory / "frames.npy", self.frame_ids)
        faiss_files.save(self.codes, directory / "codes.faiss")

    def search(self, vector: Floats, allowed: Mask, count: int) -> Hits:
        """With cosines that are good to about 0.005."""
        bitmap = np.packbits(allowed[self.frame_ids], bitorder="little")
        only = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
        [cosines], [rows] = self.codes.search(vector[None], count, params=only)
        return Hits(self.frame_ids[rows[rows >= 0]], cosines[rows >= 0])


@dataclass(frozen=True)
class TextIndex:
    """Of the frames up to `last_frame_id`. Later ones wait for the pass."""

    catalogue: Catalogue
    parts: tuple[TextPart, ...]
    last_frame_id: int

    def search(self, vector: Floats, allowed: Mask, count: int) -> Hits:
        """The nearest frames among the allowed, with their exact cosines."""
        refined = REFINED * count
        near = Hits.merge([part.search(vector, allowed, refined) for part in self.parts], refined)
        frame_ids, vectors = text_vectors.read(self.catalogue, near.frame_ids)
        cosines = vectors @ vector
        best = largest(cosines, count)
        return Hits(frame_ids[best], cosines[best])


class TextIndexing(Derivation[TextIndex]):
    """The piece notes the `last_frame_id` that it covers. Each part is a run of frames, in order."""

    kind = "text"
    depends_on = ("text_edits", "frame_edits")

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        return changes["text_edits"] > 0 or (bool(piece.names) and changes["frame_edits"] > 0)

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        catalogue = builder.collection.catalogue
        if not text_state.is_on(catalogue):
            return Piece()
        last = text_state.passed(catalogue)
        living = contents.frame_ids(catalogue)
        living = living[living <= last]
        old = [np.load(builder.collection.derived / name / "frames.npy") for name in earlier.names]
        ends = np.searchsorted(living, [0, *(frame_ids[-1] for frame_ids in old)], "right").tolist()
        ends += [*range(ends[-1] + MOST_FRAMES, len(living), MOST_FRAMES), len(living)]
        names = []
        for run in merge_runs(np.diff(ends).tolist(), MOST_FRAMES):
            frame_ids = living[ends[run.start] : ends[run.stop]]
            is_as_it_was = run.start < len(old) and ends[run.start + 1] == ends[run.stop]
            if is_as_it_was and len(frame_ids) >= (1 - MOST_DEAD) * len(old[run.start]):
                names.append(earlier.names[run.start])
            elif part := TextPart.build(catalogue, frame_ids):
                names.append(builder.write(part))
        return Piece(names, {"last_frame_id": last})

    def load(self, loader: Loader, piece: Piece, before: TextIndex | None) -> TextIndex:
        parts = tuple(map(partial(loader.read, load=TextPart.load), piece.names))
        return TextIndex(loader.collection.catalogue, parts, piece.notes.get("last_frame_id", 0))


TEXT = TextIndexing()


def last_covered(catalogue: Catalogue) -> int:
    """The id of the last frame that a sentence can find."""
    return published(catalogue).get(TEXT.kind, Piece()).notes.get("last_frame_id", 0)
