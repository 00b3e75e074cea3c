"""A segment: the embeddings and visual words of a run of frames. Once built it never changes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Self

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.indexes.inverted_file import InvertedFile
from indexer.indexes.postings import Postings
from indexer.indexes.vector_index import VectorIndex
from indexer.indexes.vocabulary import Vocabulary
from models.arrays import Floats, Ints, Mask, largest
from models.features.keypoints import Keypoints
from models.words.codebook import LARGEST_IN_FLOATS, Codebook
from models.words.match_kernel import CodedWords, code_words

# Building one holds up to 22 KB a frame in memory. Each segment more costs a search 1,200 scattered reads.
# Short codes leave room for 131,072 rows.
MOST_FRAMES = 100_000
# A segment merges with the one before it once it is this share of it: lower keeps fewer, and rewrites more.
MERGE_SHARE = 1 / 3
# From this many frames, the compiled word coder repays its loading time.
COMPILED_FROM = 1000
_BATCH = 512


@dataclass(frozen=True)
class Hits:
    """(N,) frames, best first, and their (N,) scores."""

    frame_ids: Ints
    scores: Floats

    @classmethod
    def merge(cls, parts: Sequence["Hits"], count: int) -> Self:
        frame_ids = np.concatenate([np.zeros(0, np.int64), *(part.frame_ids for part in parts)])
        scores = np.concatenate([np.zeros(0), *(part.scores for part in parts)])
        best = largest(scores, count)
        return cls(frame_ids[best], scores[best])


@dataclass(frozen=True)
class Segment:
    """Two indexes whose rows are the (N,) rising `frame_ids`. `allowed` masks are by frame id."""

    frame_ids: Ints
    vectors: VectorIndex
    words: InvertedFile

    @classmethod
    def build(
        cls,
        catalogue: Catalogue,
        vocabulary: Vocabulary,
        frame_ids: Ints,
        threads: int = 1,
        short: bool = False,
    ) -> Self | None:
        """Index these frames, with full or `short` codes. None if all have been deleted meanwhile."""
        code = _coder(vocabulary.codebook, len(frame_ids))
        found: list[int] = []
        embeddings: list[Floats] = []

        def begun(pool: ThreadPoolExecutor) -> Iterator[tuple[int, Iterator[CodedWords]]]:
            for start in range(0, len(frame_ids), _BATCH):
                if batch := dict(contents.encodings(catalogue, frame_ids[start : start + _BATCH])):
                    features = np.stack([each.appearance.features for each in batch.values()])
                    embeddings.append(vocabulary.embed(features))
                    found.extend(batch)
                    yield len(found) - len(batch), pool.map(code, [each.keypoints for each in batch.values()])

        def batches(pool: ThreadPoolExecutor) -> Iterator[Postings]:
            """Each batch's postings, one batch late, so that the pool has work while this thread reads and stores."""
            for (first_row, coded), _ in pairwise(chain(begun(pool), [(0, iter(()))])):
                yield Postings.of(list(coded), first_row)

        with ThreadPoolExecutor(threads) as pool:
            words = InvertedFile.build(batches(pool), len(vocabulary.codebook), len(frame_ids), short)
        vectors = VectorIndex.build(embeddings)
        return cls(np.array(found), vectors, words) if vectors else None

    @classmethod
    def merge(cls, parts: Sequence["Segment"], living: Ints | None = None, short: bool = False) -> Self:
        """Neighbouring segments as one, with only the `living` frames, of which there must be some.

        Full codes can be made `short`, but not the reverse.
        """
        frame_ids = np.concatenate([part.frame_ids for part in parts])
        frame_ids = frame_ids if living is None else np.intersect1d(frame_ids, living)
        new_rows = [rows_of(frame_ids, part.frame_ids) for part in parts]
        pairs = list(zip(parts, new_rows, strict=True))
        vectors = VectorIndex.build(part.vectors[np.flatnonzero(rows >= 0)] for part, rows in pairs)
        assert vectors is not None
        postings = (batch.renumbered(rows) for part, rows in pairs for batch in part.words.postings())
        words = InvertedFile.build(postings, len(parts[0].words.pictures_with), len(frame_ids), short)
        return cls(frame_ids, vectors, words)

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(
            np.load(directory / "frames.npy"), VectorIndex.load(directory), InvertedFile.load(directory)
        )

    def save(self, directory: Path) -> None:
        np.save(directory / "frames.npy", self.frame_ids)
        self.vectors.save(directory)
        self.words.save(directory)

    def by_words(self, query: CodedWords, weights: Floats, pictures: int, allowed: Mask, count: int) -> Hits:
        """Search by visual words. `weights` and `pictures` are the whole collection's, so that segments score alike."""
        rows, scores = self.words.scores(query, weights, pictures)
        frame_ids = self.frame_ids[rows]
        best = np.flatnonzero(allowed[frame_ids])
        best = best[largest(scores[best], count)]
        return Hits(frame_ids[best], scores[best])

    def by_embedding(self, embedding: Floats, allowed: Mask, count: int) -> Hits:
        compiled = self.words.is_short  # which has loaded numba
        rows, cosines = self.vectors.search(embedding, allowed.take(self.frame_ids), count, compiled)
        return Hits(self.frame_ids[rows], cosines)

    def embeddings(self, frame_ids: Ints) -> tuple[Mask, Floats]:
        """Which of the frames it has, and their embeddings."""
        rows = rows_of(self.frame_ids, frame_ids)
        return rows >= 0, self.vectors[rows[rows >= 0]]


@dataclass(frozen=True)
class Outline:
    """All that a server loads of a segment that a Dask worker searches."""

    directory: Path
    frame_ids: Ints
    pictures_with: Ints

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(directory, np.load(directory / "frames.npy"), np.load(directory / "pictures_with.npy"))


def rows_of(sorted_frames: Ints, frame_ids: Ints) -> Ints:
    """Each frame's index among the sorted ones, or −1."""
    if not len(sorted_frames):
        return np.full(len(frame_ids), -1)
    rows = np.searchsorted(sorted_frames, frame_ids).clip(max=len(sorted_frames) - 1)
    return np.where(sorted_frames[rows] == frame_ids, rows, -1)


def merge_runs(sizes: Sequence[int], most: int) -> list[range]:
    """Which neighbours should become one, no larger than `most`, so that there are few and they seldom change."""
    runs: list[range] = []
    for index in range(len(sizes)):
        runs.append(range(index, index + 1))
        while len(runs) > 1:
            earlier, later = (sum(sizes[run.start : run.stop]) for run in runs[-2:])
            if later < earlier * MERGE_SHARE or earlier + later > most:
                break
            runs[-2:] = [range(runs[-2].start, index + 1)]
    return runs


def _coder(codebook: Codebook, frame_ids: int) -> Callable[[Keypoints], CodedWords]:
    if len(codebook) <= LARGEST_IN_FLOATS or frame_ids < COMPILED_FROM:
        return partial(code_words, codebook=codebook)
    from models.words.bulk_coding import BulkCoder

    return BulkCoder(codebook)
