"""A collection as it stands at one moment, ready to be searched."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.derived import Derivation
from indexer.filters.filters import EVERYTHING, Filters
from indexer.filters.masks import Masks
from indexer.indexes.classes import CLASSES, Classes
from indexer.indexes.inverted_file import InvertedFile
from indexer.indexes.picture_index import SEGMENTS
from indexer.indexes.postings import Postings
from indexer.indexes.segment import Hits, Outline, Segment
from indexer.indexes.vocabulary import Vocabulary
from indexer.threads import usable_cores
from models.arrays import Floats, Ints, Mask, unit
from models.cached import cached
from models.features.keypoints import Keypoints
from models.words.match_kernel import QUERY_WORDS, CodedWords, code_words, word_weights

T = TypeVar("T")

# With more frames than this, searching segments on several threads repays handing them over.
SHARED_FROM = 150_000
# In such a collection, this many of the best hits are read ahead: they may not be cached, and most get compared.
AHEAD_BY_WORDS, AHEAD_BY_EMBEDDING = 15, 30
# The most frames whose embeddings are averaged. Their mean is then good to 0.05 of a length.
MEAN_SAMPLE = 500
_helpers = ThreadPoolExecutor(usable_cores(), "segments")


def ask_each(question: Callable[..., T], parts: Sequence[Any], frames: int) -> list[T]:
    """The answer of each part of an index that holds so many frames. A large index uses every core."""
    return list((_helpers.map if frames > SHARED_FROM else map)(question, parts))


class Searchers(Protocol):
    """Other machines, which hold the published segments."""

    def ask(self, segments: Sequence[Outline], question: Callable[..., T], allowed: Mask | None) -> list[T]:
        """Each segment's answer to one of Segment's methods, in their order."""


@dataclass(frozen=True)
class Snapshot:
    """The indexes at one revision. `pieces` has, by kind, what each derivation loaded."""

    catalogue: Catalogue
    masks: Masks
    revision: int = -1
    last_frame_id: int = 0
    pieces: Mapping[str, Any] = field(default_factory=dict)
    searchers: Searchers | None = None

    def piece(self, derivation: Derivation[T]) -> T | None:
        return self.pieces.get(derivation.kind)

    @property
    def vocabulary(self) -> Vocabulary | None:
        return index.vocabulary if (index := self.piece(SEGMENTS)) else None

    @property
    def segments(self) -> tuple[Segment, ...]:
        """The segments that this process holds."""
        return index.segments if (index := self.piece(SEGMENTS)) else ()

    @property
    def remote(self) -> tuple[Outline, ...]:
        return index.remote if (index := self.piece(SEGMENTS)) else ()

    @property
    def classes(self) -> Classes | None:
        return self.piece(CLASSES)

    @cached
    def mean_embedding(self) -> tuple[Floats, int]:
        """The (D,) mean of an even sample of the frames' embeddings, and the sample's size."""
        frame_ids = np.flatnonzero(self.mask(EVERYTHING))
        sample = frame_ids[:: len(frame_ids) // MEAN_SAMPLE + 1]
        if not len(sample) or not self._size:
            return np.zeros(1, np.float32), 0
        return self.embeddings(sample).mean(axis=0), len(sample)

    def mask(self, filters: Filters) -> Mask:
        """By frame id, whether a present file that passes the filters has the frame. Do not change it."""
        return self.masks.get(filters, self.revision, self.last_frame_id)[: self.last_frame_id + 1]

    def embed(self, features: Floats) -> Floats:
        if self.vocabulary:
            return self.vocabulary.embed(features)
        return unit(features[..., : self.catalogue.preset.embedding_size])

    def by_words(self, keypoints: Keypoints, allowed: Mask, count: int) -> Hits:
        if self.vocabulary is None or not self._size or not len(keypoints):
            return Hits.merge([], count)
        query = code_words(keypoints, self.vocabulary.codebook, QUERY_WORDS)
        weights = self._word_weights(query)
        question = partial(Segment.by_words, query=query, weights=weights, pictures=self._size, count=count)
        return self._reading_ahead(Hits.merge(self._ask(question, allowed), count), AHEAD_BY_WORDS)

    def words_between(self, a: Keypoints, b: Keypoints) -> float:
        """The score that `b` would get from `by_words(a)`, were it in the collection."""
        if self.vocabulary is None or not self._size or not len(a):
            return 0
        codebook = self.vocabulary.codebook
        query = code_words(a, codebook, QUERY_WORDS)
        alone = InvertedFile.build([Postings.of([code_words(b, codebook)], 0)], len(codebook), 1)
        return float(alone.scores(query, self._word_weights(query), self._size)[1].sum())

    def by_embedding(self, embedding: Floats, allowed: Mask, count: int) -> Hits:
        question = partial(Segment.by_embedding, embedding=embedding, count=count)
        return self._reading_ahead(Hits.merge(self._ask(question, allowed), count), AHEAD_BY_EMBEDDING)

    def by_class(self, features: Floats, allowed: Mask, count: int) -> Hits:
        assert self.classes is not None
        return self.classes.search(features, allowed, count)

    def embeddings(self, frame_ids: Ints) -> Floats:
        """The (N, D) embeddings of frames that a search of this snapshot gave."""
        answers = self._ask(partial(Segment.embeddings, frame_ids=frame_ids))
        found = np.zeros((len(frame_ids), answers[0][1].shape[1]), np.float32)
        for held, vectors in answers:
            found[held] = vectors
        return found

    def _ask(self, question: Callable[..., T], allowed: Mask | None = None) -> list[T]:
        """Each segment's answer to one of Segment's methods, wherever it is held."""
        far = self.searchers.ask(self.remote, question, allowed) if self.searchers else []
        if allowed is None:  # a look-up, which is done before another thread could begin
            return [*far, *map(question, self.segments)]
        return [*far, *ask_each(partial(question, allowed=allowed), self.segments, self._size)]

    def _reading_ahead(self, hits: Hits, count: int) -> Hits:
        if self._size > SHARED_FROM:
            contents.read_ahead(self.catalogue, hits.frame_ids[:count])
        return hits

    def _word_weights(self, query: CodedWords) -> Floats:
        each = [it.pictures_with for it in self.remote] + [it.words.pictures_with for it in self.segments]
        return word_weights(np.sum([counts[query.words] for counts in each], axis=0), self._size)

    @property
    def _size(self) -> int:
        return index.size if (index := self.piece(SEGMENTS)) else 0
