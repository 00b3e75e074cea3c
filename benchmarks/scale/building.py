"""Making the collection, and keeping it up."""

import io
import random
import shutil
import time
from collections import Counter
from itertools import pairwise
from unittest.mock import patch

import numpy as np
from PIL import Image

from app.answers.derivations import refresh
from app.answers.engine import Engine
from app.duplicates.groups import duplicates as find_duplicates
from benchmarks import sets
from benchmarks.scale.distractors import FOLDER, Distractors, hide, top_up
from benchmarks.scale.gauges import costs, files_in
from benchmarks.scale.queries import TARGETS, in_quarters
from indexer.catalogue import contents, derived, edits, file_rows
from indexer.catalogue.collection import CATALOGUE, Collection
from indexer.catalogue.derived import Builder
from indexer.catalogue.folders import FolderOptions
from indexer.description import Description
from indexer.duplicates.pair_store import DIRECTORY
from indexer.filters import store as filtered
from indexer.indexes.picture_index import SEGMENTS
from indexer.indexes.vocabulary import Vocabulary
from indexer.passes.siglip import SIGLIP
from indexer.scanning.listing import Entry, Listing
from indexer.sync.plan import make_plan
from indexer.sync.sources import Source
from indexer.sync.update import PUBLISH_EVERY
from indexer.threads import usable_cores
from tests.samples.copies import cropped, scaled

BACKGROUND = ("london", "caltech", "scene15")
BYTES_AN_IMAGE = 38_000
COPIED_A_SET = 10
# A smaller collection has room for only the first of the real sets.
ALL_SETS_FROM = 2000


def fill(arguments, root):
    def real(name):
        return sets.engine_for(arguments, name).collection

    targets = TARGETS if arguments.size >= ALL_SETS_FROM else TARGETS[:1]
    collection = hide({name: real(name) for name in targets}, root)
    needed = BYTES_AN_IMAGE * (arguments.size - filtered.count(collection.catalogue))
    if shutil.disk_usage(root).free < needed:
        raise SystemExit(f"{root} needs {needed / 1e9:.0f} GB of free disk.")
    top_up(collection, Distractors([real(name) for name in BACKGROUND]), arguments.size)
    return {"images": filtered.count(collection.catalogue)}


def build(_, root):
    """The frames are published a few thousand at a time, as `index` does while it encodes.

    The codebook is sampled from all of them: the real sets come first, and would have more than their share.
    """
    collection, train = Collection(root), Vocabulary.train
    frames, piece = contents.frame_ids(collection.catalogue), derived.Piece()
    shutil.rmtree(collection.derived, ignore_errors=True)
    with collection.catalogue.writing():
        collection.catalogue.put("published", {})
    with (
        costs("codebook and segments") as segments,
        patch.object(Vocabulary, "train", lambda *_: train(collection, frames, len(frames))),
    ):
        for stored in range(PUBLISH_EVERY, len(frames) + PUBLISH_EVERY, PUBLISH_EVERY):
            with patch.object(contents, "frame_ids", lambda _, stored=stored: frames[:stored]):
                builder = Builder(collection, usable_cores(), len(frames[stored:]))
                piece = SEGMENTS.build(builder, piece)
                builder.publish(SEGMENTS.kind, piece)
            for merged in derived.leftovers(collection):
                shutil.rmtree(merged)
    with costs("SigLIP's indexes") as siglip:
        derived.rebuild(Builder(collection), SIGLIP.indexes())
    with costs("S3R and geocoder") as rest:
        refresh(collection, usable_cores())
    return segments | siglip | rest


def duplicates(arguments, root):
    """All of the collection, and then copies of some real images, which are its oldest."""
    collection, marks = Collection(root), [(0, time.monotonic())]
    shutil.rmtree(root / DIRECTORY, ignore_errors=True)
    with costs("all") as figures:
        found = find_duplicates(
            collection, progress=lambda _, done, __: marks.append((done, time.monotonic()))
        )
    tenths = np.interp(np.linspace(0, found.frames, 11), *zip(*marks, strict=True))
    each = [1000 * (end - start) / (found.frames / 10) for start, end in pairwise(tenths)]
    return figures | {
        "ms an image, by tenths": " ".join(f"{it:.1f}" for it in each),
        "groups": found.total,
        **_copies_found(arguments, collection),
    }


def disk(_, root):
    """KB an image. Searches read the indexes, and should find them in memory."""
    collection, sizes = Collection(root), Counter()
    for path in files_in(collection.derived):
        kind = path.parent.name.partition("-")[0]
        sizes["word lists" if "words" in path.name and kind == "segment" else kind] += path.stat().st_size
    sizes["all indexes"] = sizes.total()
    thumbnails = collection.catalogue.value("SELECT sum(length(jpeg)) FROM thumbnails")
    sizes["catalogue, thumbnails aside"] = (root / CATALOGUE).stat().st_size - thumbnails
    sizes["thumbnails"] = thumbnails
    return {name: f"{size / filtered.count(collection.catalogue) / 1000:.2f}" for name, size in sizes.items()}


def upkeep(arguments, root):
    """Planning a run of `index` in which nothing has changed, and what a server does after an upload."""
    collection = Collection(root)
    entries = [
        Entry(row.path, row.size, row.mtime_ns) for row in file_rows.in_folder(collection.catalogue, FOLDER)
    ]
    source = Source(FOLDER, FolderOptions(), Listing(entries, {}, {}, set()), {}, manifest_missing=True)
    with costs("planning") as figures:
        make_plan(collection.catalogue, [source], allow_removal=False)
    del entries, source

    engine = Engine(collection)
    for name, label, file in zip(
        ("an", "a labelled"), (None, "Bedroom"), in_quarters(arguments)[0], strict=False
    ):
        added = _add(engine, file.read_bytes(), file.name, label)
        with costs(f"after {name} upload") as spent:
            refresh(collection)
        figures |= spent
        edits.delete(collection, added)
        refresh(collection)
    return figures


def _copies_found(arguments, collection):
    engine, chance, added = Engine(collection), random.Random(0), {"resized": [], "cropped": []}
    for name in TARGETS:
        for file in chance.sample(sorted((arguments.data / name / "database").rglob("*.jpg")), COPIED_A_SET):
            photo = Image.open(file).convert("RGB")
            for kind, copy in ("resized", scaled(photo, 0.7)), ("cropped", cropped(photo, 0.5, chance)):
                copy.save(saved := io.BytesIO(), "JPEG", quality=85)
                added[kind].append(_add(engine, saved.getvalue(), file.name))
    groups = [group.images for group in find_duplicates(collection).groups]
    joined = {it.id for images in groups if any("shows" in it.metadata for it in images) for it in images}
    for image_id in added["resized"] + added["cropped"]:
        edits.delete(collection, image_id)
    return {f"{kind} copies found, of {len(ids)}": len(joined & set(ids)) for kind, ids in added.items()}


def _add(engine, file, name, label=None):
    content = engine.encoder.content(io.BytesIO(file))
    record, _ = edits.add(engine.collection, io.BytesIO(file), name, content, Description(label=label))
    return record.id
