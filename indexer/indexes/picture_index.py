"""What a search by picture reads: the vocabulary, and the segments that were coded with it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece, published
from indexer.indexes.segment import MOST_FRAMES, Outline, Segment, merge_runs, rows_of
from indexer.indexes.vocabulary import Vocabulary, outgrown
from models.arrays import Ints

# A segment is rewritten once this share of it is deleted frames, which searches have to mask.
MOST_DEAD = 0.25
# From this many frames, words get short codes. They miss some faint matches, but the full ones would take 2 GB.
SHORT_FROM = 150_000


@dataclass(frozen=True)
class PictureIndex:
    """The vocabulary and segments: published ones, `stored` or `remote`, and an in-memory `tail` of newer frames."""

    vocabulary: Vocabulary
    stored: tuple[Segment, ...] = ()
    remote: tuple[Outline, ...] = ()
    tail: tuple[Segment, ...] = ()
    tail_from: int = 0
    provisional_for: int = 0
    """The frames that this reader trained the vocabulary on, while none is published."""

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self.stored + self.tail

    @cached_property
    def size(self) -> int:
        return sum(len(part.frame_ids) for part in self.remote + self.segments)


class Segments(Derivation[PictureIndex]):
    """The derivation of the picture index. The piece's first directory is the vocabulary.

    Its notes are the frames that the vocabulary was `trained_for`, the last id that it was meant to cover
    (`trained_at`), the `last_frame_id` in any segment, and whether the segments have `short` codes. If so they
    keep them, until the vocabulary is trained again.
    """

    kind = "segments"
    depends_on = ("frame_edits",)

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        collection, piece = builder.collection, earlier
        living = contents.frame_ids(collection.catalogue)
        if not len(living):
            return Piece()
        newest, expected = int(living[-1]), len(living) + builder.still_to_come
        if not piece.names or outgrown(piece.notes["trained_for"], newest - piece.notes["trained_at"]):
            name = builder.write(Vocabulary.train(collection, living, expected))
            trained = {"trained_for": expected, "trained_at": newest + builder.still_to_come}
            piece = Piece([name], trained | {"last_frame_id": 0})
        short = bool(piece.notes.get("short")) or expected >= SHORT_FROM
        piece = self._extended(builder, replace(piece, notes=piece.notes | {"short": short}), living)
        return replace(piece, names=[piece.names[0], *_merged(builder, piece.names[1:], living, short)])

    def load(self, loader: Loader, piece: Piece, before: PictureIndex | None) -> PictureIndex | None:
        collection = loader.collection
        if piece.names:
            vocabulary = loader.read(piece.names[0], partial(_load_vocabulary, collection))
            near, far = ([], piece.names[1:]) if loader.has_searchers else (piece.names[1:], [])
            index = PictureIndex(
                vocabulary,
                stored=tuple(loader.read(name, Segment.load) for name in near),
                remote=tuple(loader.read(name, Outline.load) for name in far),
                tail_from=piece.notes["last_frame_id"],
            )
            return _with_tail(collection, index, before)
        provisional = _provisional(collection, before)
        return provisional and _with_tail(collection, provisional, before)

    def _extended(self, builder: Builder, piece: Piece, living: Ints) -> Piece:
        catalogue, new = builder.collection.catalogue, living[living > piece.notes["last_frame_id"]]
        if not len(new):
            return piece
        vocabulary = _load_vocabulary(builder.collection, builder.collection.derived / piece.names[0])
        # Unless it would take an older vocabulary's place, each full segment is published, and so outlasts a kill.
        in_steps = published(catalogue).get(self.kind, Piece()).names[:1] in ([], piece.names[:1])
        for start in range(0, len(new), MOST_FRAMES):
            frame_ids = new[start : start + MOST_FRAMES]
            segment = Segment.build(
                catalogue, vocabulary, frame_ids, builder.threads, bool(piece.notes["short"])
            )
            names = [builder.write(segment)] if segment else []
            del segment  # or two would be in memory while the next is built
            notes = piece.notes | {"last_frame_id": int(frame_ids[-1])}
            piece = replace(piece, names=piece.names + names, notes=notes)
            if in_steps and len(frame_ids) == MOST_FRAMES:
                builder.publish(self.kind, piece)
        return piece


SEGMENTS = Segments()


def published_vocabulary(collection: Collection) -> Vocabulary | None:
    names = published(collection.catalogue).get(SEGMENTS.kind, Piece()).names
    return _load_vocabulary(collection, collection.derived / names[0]) if names else None


def _load_vocabulary(collection: Collection, directory: Path) -> Vocabulary:
    return Vocabulary.load(directory, collection.model.preset.embedding_size)


def _merged(builder: Builder, names: list[str], living: Ints, short: bool) -> list[str]:
    loaded = {name: Segment.load(builder.collection.derived / name) for name in names}
    sizes = {name: int(np.count_nonzero(rows_of(living, it.frame_ids) >= 0)) for name, it in loaded.items()}
    kept = [name for name in names if sizes[name]]
    merged = []
    for run in merge_runs([sizes[name] for name in kept], MOST_FRAMES):
        first = kept[run.start]
        is_mostly_living = sizes[first] >= (1 - MOST_DEAD) * len(loaded[first].frame_ids)
        if len(run) == 1 and is_mostly_living and loaded[first].words.is_short == short:
            merged.append(first)
        else:
            merged.append(builder.write(Segment.merge([loaded[kept[index]] for index in run], living, short)))
    return merged


def _provisional(collection: Collection, before: PictureIndex | None) -> PictureIndex | None:
    """An in-memory index, so that images are found before the first vocabulary is published."""
    frame_ids = contents.frame_ids(collection.catalogue)
    if not len(frame_ids):
        return None
    if before and (size := before.provisional_for) and not outgrown(size, len(frame_ids) - size):
        return before
    return PictureIndex(
        Vocabulary.train(collection, frame_ids, len(frame_ids)), provisional_for=len(frame_ids)
    )


def _with_tail(collection: Collection, index: PictureIndex, before: PictureIndex | None) -> PictureIndex:
    tail: tuple[Segment, ...] = ()
    if before and before.vocabulary is index.vocabulary and before.tail_from == index.tail_from:
        tail = before.tail
    new = contents.frame_ids(collection.catalogue, int(tail[-1].frame_ids[-1]) if tail else index.tail_from)
    if len(new) and (segment := Segment.build(collection.catalogue, index.vocabulary, new)):
        tail = (*tail, segment)
        runs = merge_runs([len(part.frame_ids) for part in tail], MOST_FRAMES)
        tail = tuple(
            tail[run.start] if len(run) == 1 else Segment.merge(tail[run.start : run.stop]) for run in runs
        )
    return replace(index, tail=tail)
