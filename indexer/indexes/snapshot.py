"""A collection as it stands at one moment, ready to be searched, and the reader that keeps up with it."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar
from zipfile import BadZipFile

import numpy as np

from indexer.errors import CollectionError, Outdated
from indexer.indexes.classes import Classes, ClassIndex
from indexer.indexes.derived import Published
from indexer.indexes.inverted_file import InvertedFile, Postings
from indexer.indexes.masks import Masks
from indexer.indexes.pairs import Pairs
from indexer.indexes.segment import MOST_FRAMES, Hits, Outline, Segment, merge_runs
from indexer.indexes.vocabulary import Vocabulary, outgrown
from indexer.store import contents
from indexer.store.catalogue import Catalogue
from indexer.store.collection import Collection
from indexer.store.records import Filters
from indexer.threads import usable_cores
from models.arrays import Floats, Ints, Mask
from models.features.keypoints import Keypoints
from models.geo.location_trust import Calibration
from models.words.match_kernel import QUERY_WORDS, CodedWords, code_words, word_weights

T = TypeVar("T")

# With more frames than this, searching segments on several threads repays handing them over.
SHARED_FROM = 150_000
_helpers = ThreadPoolExecutor(usable_cores(), "segments")

# What a missing or damaged piece raises. FAISS raises RuntimeError.
_UNREADABLE = OSError, RuntimeError, ValueError, EOFError, KeyError, BadZipFile


class Searchers(Protocol):
    """Other machines, which hold the published segments."""

    def ask(self, segments: Sequence[Outline], question: Callable[..., T], allowed: Mask | None) -> list[T]:
        """Each segment's answer to one of Segment's methods, in their order."""


@dataclass(frozen=True)
class Snapshot:
    """`segments` are the published ones and then the `tail`, which only this process has, in memory.

    With `searchers`, the published ones are `remote` instead.
    """

    catalogue: Catalogue
    masks: Masks
    revision: int = -1
    last_frame_id: int = 0
    published: Published | None = None
    vocabulary: Vocabulary | None = None
    segments: tuple[Segment, ...] = ()
    tail: tuple[Segment, ...] = ()
    classes: Classes | None = None
    class_tail: ClassIndex | None = None
    calibration: Calibration | None = None
    remote: tuple[Outline, ...] = ()
    searchers: Searchers | None = None

    def mask(self, filters: Filters) -> Mask:
        """By frame id, whether a present file that passes the filters has the frame. Do not change it."""
        return self.masks.get(filters, self.revision, self.last_frame_id)[: self.last_frame_id + 1]

    def embed(self, features: Floats) -> Floats:
        return self.vocabulary.embed(features) if self.vocabulary else features

    def by_words(self, keypoints: Keypoints, allowed: Mask, count: int) -> Hits:
        if self.vocabulary is None or not self._size or not len(keypoints):
            return Hits.merge([], count)
        query = code_words(keypoints, self.vocabulary.codebook, QUERY_WORDS)
        weights = self._word_weights(query)
        question = partial(Segment.by_words, query=query, weights=weights, pictures=self._size, count=count)
        return Hits.merge(self._ask(question, allowed), count)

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
        return Hits.merge(self._ask(question, allowed), count)

    def by_class(self, features: Floats, allowed: Mask, count: int) -> Hits:
        assert self.classes is not None
        vector = self.classes.classifier.vectors(features[None])[0]
        parts = [index for index in (self.classes.index, self.class_tail) if index]
        return Hits.merge([part.search(vector, allowed, count) for part in parts], count)

    def embeddings(self, frame_ids: Ints) -> Floats:
        """(N, D), for frames that a search of this snapshot gave."""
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
        each = _helpers.map if self._size > SHARED_FROM else map
        return [*far, *each(partial(question, allowed=allowed), self.segments)]

    def _word_weights(self, query: CodedWords) -> Floats:
        each = [it.pictures_with for it in self.remote] + [it.words.pictures_with for it in self.segments]
        return word_weights(np.sum([counts[query.words] for counts in each], axis=0), self._size)

    @cached_property
    def _size(self) -> int:
        return sum(len(part.frame_ids) for part in self.remote + self.segments)


class Reader:
    """Threads may share one. It never waits for a writer."""

    def __init__(self, collection: Collection, searchers: Searchers | None = None) -> None:
        self._collection = collection
        self._searchers = searchers
        self._lock = threading.Lock()
        self._pieces: dict[str, Any] = {}
        self._latest = Snapshot(collection.catalogue, Masks(collection.catalogue))
        self._provisional_for = 0

    def snapshot(self) -> Snapshot:
        """With every write that was acknowledged before the call."""
        catalogue = self._collection.catalogue
        with self._lock:
            while True:
                with catalogue.reading():
                    published = Published.read(catalogue)
                    revision = catalogue.revision()
                    if (revision, published) == (self._latest.revision, self._latest.published):
                        return self._latest
                    try:
                        self._latest = self._caught_up(published, revision)
                        return self._latest
                    except _UNREADABLE as error:
                        fault = error
                if Published.read(catalogue) == published:  # or else a publisher replaced a piece meanwhile
                    raise CollectionError(
                        "The collection's indexes are missing or damaged. `lookalike check --repair` rebuilds them."
                    ) from fault

    def answer(self, question: Callable[[Snapshot], T]) -> T:
        """From the latest snapshot, or the next if a publisher overtakes the question."""
        try:
            return question(self.snapshot())
        except Outdated:
            return question(self.snapshot())

    def _caught_up(self, published: Published, revision: int) -> Snapshot:
        catalogue, before = self._collection.catalogue, self._latest
        near, far = ([], published.segments) if self._searchers else (published.segments, [])
        stored = tuple(segment for name in near if (segment := self._piece(name, Segment.load)))
        remote = tuple(outline for name in far if (outline := self._piece(name, Outline.load)))
        classes = self._piece(published.classifier, Classes.load)
        calibration = self._piece(published.calibration, Calibration.load)
        before.masks.begin_from(self._piece(published.pairs, Pairs.load))
        vocabulary = self._piece(published.vocabulary, Vocabulary.load) or self._provisional_vocabulary(
            published
        )
        self._pieces = {name: piece for name, piece in self._pieces.items() if name in published.names}

        same_start = before.published and before.published.last_frame_id == published.last_frame_id
        tail = before.tail if same_start and vocabulary is before.vocabulary else ()
        new = contents.frame_ids(catalogue, int(tail[-1].frame_ids[-1]) if tail else published.last_frame_id)
        if vocabulary and len(new) and (segment := Segment.build(catalogue, vocabulary, new)):
            tail = (*tail, segment)
            sizes = [len(part.frame_ids) for part in tail]
            runs = [tail[run.start : run.stop] for run in merge_runs(sizes, MOST_FRAMES)]
            tail = tuple(run[0] if len(run) == 1 else Segment.merge(run) for run in runs)

        last_frame_id = catalogue.value("SELECT seq FROM sqlite_sequence WHERE name = 'frames'") or 0
        class_tail = before.class_tail
        if classes is not before.classes or last_frame_id != before.last_frame_id:
            unclassified = contents.frame_ids(
                catalogue, published.classified_to if classes else last_frame_id
            )
            earlier = class_tail if classes is before.classes else None
            class_tail = (
                ClassIndex.build(catalogue, classes.classifier, unclassified, earlier) if classes else None
            )
        return Snapshot(
            catalogue,
            before.masks,
            revision,
            last_frame_id,
            published,
            vocabulary,
            stored + tail,
            tail,
            classes,
            class_tail,
            calibration,
            remote,
            self._searchers,
        )

    def _piece(self, name: str | None, load: Callable[[Path], T]) -> T | None:
        if name is not None and name not in self._pieces:
            self._pieces[name] = load(self._collection.derived / name)
        return self._pieces.get(name or "")

    def _provisional_vocabulary(self, published: Published) -> Vocabulary | None:
        """Until the first is published, so that a new collection's images are found at once."""
        frame_ids = contents.frame_ids(self._collection.catalogue)
        if not len(frame_ids):
            self._provisional_for = 0
            return None
        if self._provisional_for and not outgrown(
            self._provisional_for, len(frame_ids) - self._provisional_for
        ):
            return self._latest.vocabulary
        self._provisional_for = len(frame_ids)
        return Vocabulary.train(self._collection, frame_ids, len(frame_ids))
