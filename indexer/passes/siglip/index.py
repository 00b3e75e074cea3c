"""The two indexes of SigLIP vectors: TEXT has each frame's whole picture, and WINDOWS its stored windows too.

Their coarse codes give a shortlist, and the catalogue's own vectors then settle the order.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from indexer.catalogue import contents, pass_state
from indexer.catalogue.catalogue import Catalogue, Counter
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece
from indexer.indexes.picture_index import MOST_DEAD
from indexer.indexes.segment import MOST_FRAMES, Hits, merge_runs
from indexer.indexes.snapshot import ask_each
from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip.parts import DIVIDED_FROM, TextPart, WindowPart
from models.arrays import Floats, Mask
from models.siglip.windows import WIDTH

# A search reads the cells of about so many allowed frames, however large the collection. More misses fewer.
# A picture has its matches in a few cells. A sentence lies far from all pictures, and has them in many.
READ_FOR_A_PICTURE, READ_FOR_A_SENTENCE = 40_000, 120_000


@dataclass(frozen=True)
class TextIndex:
    """An index of the frames up to `last_frame_id`. Later ones wait for the pass."""

    catalogue: Catalogue
    parts: tuple[TextPart, ...]
    last_frame_id: int

    @property
    def size(self) -> int:
        """Its frames, with any that were deleted since their part was built."""
        return sum(len(part.frame_ids) for part in self.parts)

    @cached_property
    def mean(self) -> Floats:
        """The (768,) mean of its vectors, or zeros if it has none."""
        total = sum((len(part.frame_ids) * part.mean for part in self.parts), np.zeros(WIDTH, np.float32))
        return total / max(self.size, 1)

    def shortlist(self, vector: Floats, allowed: Mask, count: int, read: int = READ_FOR_A_PICTURE) -> Hits:
        """The allowed frames with the largest estimated products with a (768,) vector. It reads no catalogue."""
        vector = vector.astype(np.float32)
        share = read / max(int(np.count_nonzero(allowed[: self.last_frame_id + 1])), read)
        each = ask_each(lambda part: part.search(vector, allowed, count, share), self.parts, self.size)
        return Hits.merge(each, count)


class _Indexing(Derivation[TextIndex]):
    """The piece notes the `last_frame_id` that it covers. Each part is a run of frames, in order."""

    part_type: ClassVar[type[TextPart]]
    depends_on = ("text_edits", "frame_edits")

    @abstractmethod
    def last_stored(self, catalogue: Catalogue) -> int:
        """The id up to which frames have the vectors that it holds."""

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        return changes["text_edits"] > 0 or (bool(piece.names) and changes["frame_edits"] > 0)

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        catalogue = builder.collection.catalogue
        if not SIGLIP.is_on(catalogue):
            return Piece()
        last = self.last_stored(catalogue)
        living = contents.frame_ids(catalogue)
        living = living[living <= last]
        old = [self.part_type.load(builder.collection.derived / name) for name in earlier.names]
        ends = np.searchsorted(living, [0, *(part.frame_ids[-1] for part in old)], "right").tolist()
        ends += [*range(ends[-1] + MOST_FRAMES, len(living), MOST_FRAMES), len(living)]
        names = []
        for run in merge_runs(np.diff(ends).tolist(), MOST_FRAMES):
            frame_ids = living[ends[run.start] : ends[run.stop]]
            is_unchanged = run.start < len(old) and ends[run.start + 1] == ends[run.stop]
            if is_unchanged and _still_serves(old[run.start], len(frame_ids)):
                names.append(earlier.names[run.start])
            elif part := self.part_type.build(catalogue, frame_ids):
                names.append(builder.write(part))
        return Piece(names, {"last_frame_id": last})

    def load(self, loader: Loader, piece: Piece, before: TextIndex | None) -> TextIndex:
        parts = tuple(map(partial(loader.read, load=self.part_type.load), piece.names))
        return TextIndex(loader.collection.catalogue, parts, piece.notes.get("last_frame_id", 0))


def _still_serves(part: TextPart, living: int) -> bool:
    """Whether most of its frames are living, and it has cells if it is large."""
    size = len(part.frame_ids)
    return living >= (1 - MOST_DEAD) * size and (part.is_divided or size < DIVIDED_FROM)


class _WholeIndexing(_Indexing):
    kind, part_type = "text", TextPart

    def last_stored(self, catalogue: Catalogue) -> int:
        """Format 2 stored whole vectors up to `text_passed`. They stay in use while the pass adds their windows."""
        return max(pass_state.cursor(catalogue, SIGLIP.name), int(catalogue.get("text_passed") or 0))


class _WindowIndexing(_Indexing):
    kind, part_type = "windows", WindowPart

    def last_stored(self, catalogue: Catalogue) -> int:
        return pass_state.cursor(catalogue, SIGLIP.name)


TEXT, WINDOWS = _WholeIndexing(), _WindowIndexing()
