"""Bringing the vocabulary and the segments up to date with the catalogue."""

from dataclasses import replace

import numpy as np

from indexer.indexes import derived
from indexer.indexes.derived import Published
from indexer.indexes.segment import MOST_FRAMES, Segment, merge_runs, rows_of
from indexer.indexes.vocabulary import Vocabulary, outgrown
from indexer.store import contents
from indexer.store.collection import Collection
from models.arrays import Ints

# A segment is rewritten once this share of it is deleted frames, which searches have to mask.
MOST_DEAD = 0.25


def publish_segments(
    collection: Collection, still_to_come: int = 0, threads: int = 1, afresh: bool = False
) -> None:
    """Readers go on with the old vocabulary and segments until the new ones are whole.

    `afresh`, or where a piece has been lost, nothing that was published is relied on.
    """
    with derived.publishing(collection) as before:
        living = contents.frame_ids(collection.catalogue)
        published = Published() if afresh or not before.exists_in(collection) else before
        if not len(living):
            published = replace(published, vocabulary=None, segments=[])
        elif not published.vocabulary or outgrown(before.trained_for, int(living[-1]) - before.trained_at):
            expected = len(living) + still_to_come
            name = derived.write(collection, Vocabulary.train(collection, living, expected))
            at = int(living[-1]) + still_to_come
            published = replace(
                published, vocabulary=name, trained_for=expected, trained_at=at, segments=[], last_frame_id=0
            )
        if len(living):
            published = _merged(collection, _extended(collection, published, living, threads), living)
        if published != before:
            derived.switch(collection, published)


def _extended(collection: Collection, published: Published, living: Ints, threads: int) -> Published:
    new = living[living > published.last_frame_id]
    if not len(new):
        return published
    vocabulary = Vocabulary.load(collection.derived / str(published.vocabulary))
    # Unless it would take an older vocabulary's place, each full segment is published, and so outlasts a kill.
    in_steps = Published.read(collection.catalogue).vocabulary in (None, published.vocabulary)
    for start in range(0, len(new), MOST_FRAMES):
        frame_ids = new[start : start + MOST_FRAMES]
        segment = Segment.build(collection.catalogue, vocabulary, frame_ids, threads)
        names = [derived.write(collection, segment)] if segment else []
        del segment  # or two would be in memory while the next is built
        published = replace(published, segments=published.segments + names, last_frame_id=int(frame_ids[-1]))
        if in_steps and len(frame_ids) == MOST_FRAMES:
            derived.switch(collection, published)
    return published


def _merged(collection: Collection, published: Published, living: Ints) -> Published:
    loaded = {name: Segment.load(collection.derived / name) for name in published.segments}
    sizes = {
        name: int(np.count_nonzero(rows_of(living, each.frame_ids) >= 0)) for name, each in loaded.items()
    }
    kept = [name for name in published.segments if sizes[name]]
    names = []
    for run in merge_runs([sizes[name] for name in kept], MOST_FRAMES):
        first = kept[run.start]
        if len(run) == 1 and sizes[first] >= (1 - MOST_DEAD) * len(loaded[first].frame_ids):
            names.append(first)
        else:
            names.append(
                derived.write(collection, Segment.merge([loaded[kept[index]] for index in run], living))
            )
    return replace(published, segments=names)
