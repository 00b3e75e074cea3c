"""Converting a collection to other features, in place. Until the last moment it answers from the old ones."""

import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.upkeep.indexing import DENSE_PICTURES, IndexRequest, finish
from indexer.catalogue import conversion, pass_state, thumbnail_fallbacks
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, rebuild
from indexer.durable import is_intact
from indexer.errors import CollectionError
from indexer.locks import BRIEFLY
from indexer.passes import runner
from indexer.passes.base import PassContext
from indexer.passes.conversion import CONVERSION
from indexer.passes.conversion.finishing import drop_retired_model
from indexer.progress import Progress, no_progress
from indexer.sync.index_status import reporting
from indexer.sync.update import Workforce
from models.presets.preset import PRESETS, Features

if TYPE_CHECKING:
    from models.arrays import Bytes

# Disk space for the new model, and for the catalogue's write-ahead log at its longest.
SPARE_BYTES = 200_000_000
# So many frames may be left to encode while the change-over keeps other writers waiting. With fewer, steady
# uploads could put it off for ever.
MOST_LATE_FRAMES = 20


@dataclass(frozen=True)
class Conversion:
    """What a run converted, or would. `bytes` is the room that it needs, and `from_thumbnails` counts unread files."""

    features: Features
    frames: int
    bytes: int
    from_thumbnails: int = 0


def preview(request: IndexRequest) -> Conversion | None:
    """The conversion that the request asks for. None unless it names other features than a collection has."""
    features = request.model.features
    if not (features and Collection.exists(request.root)):
        return None
    catalogue = Collection(request.root).catalogue
    if features == catalogue.preset.name:
        return None
    counts = pass_state.counts(catalogue, CONVERSION.name)
    frames = counts.total - (counts.done if conversion.target(catalogue) == features else 0)
    return Conversion(features, frames, frames * PRESETS[features].bytes_a_frame + SPARE_BYTES)


def convert(request: IndexRequest, progress: Progress = no_progress) -> Conversion | None:
    """Convert to the request's features, resuming an earlier run. A conversion towards others is given up."""
    features = request.model.features
    if not (features and (preview(request) or conversion.target(Collection(request.root).catalogue))):
        return None
    with Collection(request.root).lock(CONVERSION.name, BRIEFLY):
        collection = Collection(request.root)  # which another may have converted just now
        if conversion.target(collection.catalogue) and not _can_go_on(collection, features):
            conversion.give_up(collection.catalogue)
        drop_retired_model(collection, progress)
        if not (planned := preview(request)):
            return None
        _require_room(collection, planned)
        if not conversion.target(collection.catalogue):
            progress("Preparing the model")
            collection.begin_conversion(PRESETS[features], request.model, _sample(collection))
        _carry_out(Collection(request.root, upcoming=True), request.workforce, progress)
    return replace(
        planned, from_thumbnails=len(thumbnail_fallbacks.marked(Collection(request.root).catalogue))
    )


def _carry_out(upcoming: Collection, workforce: Workforce, progress: Progress) -> None:
    from app.answers.derivations import DERIVATIONS

    context = PassContext(upcoming, workforce, progress=progress)
    runner.catch_up(CONVERSION, context)  # which may take hours, so folders can be indexed meanwhile
    with upcoming.lock("index"), reporting(upcoming.root, progress) as report:
        context = replace(context, progress=report)
        runner.catch_up(CONVERSION, context)
        report("Building the new indexes")
        rebuild(Builder(upcoming, workforce.workers), DERIVATIONS)
        while not _change_over(context):
            runner.catch_up(CONVERSION, context)
        finish(Collection(upcoming.root), workforce, report)


def _change_over(context: PassContext) -> bool:
    """Convert the last few frames and swap the models, in one transaction. False if too many frames are left."""
    from indexer.passes.conversion.encoding import convert_thumbnails

    catalogue = context.collection.catalogue
    with context.collection.lock("publish"), catalogue.writing():
        late = pass_state.upcoming(catalogue, CONVERSION.name, MOST_LATE_FRAMES + 1)
        if len(late) > MOST_LATE_FRAMES:
            return False
        for results in convert_thumbnails(context, late):
            runner.record(CONVERSION, catalogue, results, max(results))
        conversion.change_over(catalogue)
    return True


def _can_go_on(collection: Collection, features: Features) -> bool:
    model = Collection(collection.root, upcoming=True).model
    return model.preset.name == features and is_intact(model.directory)


def _require_room(collection: Collection, planned: Conversion) -> None:
    free = shutil.disk_usage(collection.root).free + conversion.free_bytes(collection.catalogue)
    if planned.bytes > free:
        raise CollectionError(
            f"Converting to {planned.features} features takes about {planned.bytes / 1e6:,.0f} MB more, and the "
            f"collection's disk has {free / 1e6:,.0f} MB free. It keeps its {collection.model.preset.name} features."
        )


def _sample(collection: Collection) -> "Iterator[Bytes]":
    from indexer.catalogue import contents
    from indexer.passes.conversion.encoding import thumbnail_pixels

    frame_ids = contents.frame_ids(collection.catalogue).tolist()
    for frame_id in random.Random(0).sample(frame_ids, min(len(frame_ids), DENSE_PICTURES)):
        yield thumbnail_pixels(collection, frame_id)
