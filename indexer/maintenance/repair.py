"""Mending what `check` finds, as far as the catalogue, the model and the originals allow."""

import os
import shutil
from pathlib import Path

from indexer.durable import is_intact
from indexer.encoding.encoder import Content
from indexer.encoding.jobs import Job, encode_file
from indexer.errors import CollectionError
from indexer.indexes.publish import publish_segments
from indexer.maintenance.check import catalogue_damage, count_images, damaged_contents, leftovers
from indexer.media.picture import MOST_PIXELS
from indexer.store import contents
from indexer.store.collection import Collection
from indexer.store.edits import sweep


def repair(collection: Collection, threads: int) -> None:
    """The caller holds the index lock, and rebuilds the classes afterwards."""
    catalogue = collection.catalogue
    if damage := catalogue_damage(catalogue):
        raise CollectionError(damage)  # writing to it could only lose more

    with collection.lock("publish"):
        for path in leftovers(collection):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
    sweep(collection)

    contents.release_unused(catalogue)
    for content in damaged_contents(catalogue):
        _encode_again(collection, content)
    with catalogue.writing():
        # With no time recorded, a file looks changed to the next `index`.
        catalogue.execute("UPDATE files SET mtime_ns = NULL WHERE state = 'failed'")
        catalogue.put("images", count_images(catalogue))
    publish_segments(collection, threads=threads, afresh=True)


def _encode_again(collection: Collection, content: str) -> None:
    """Where no file with these bytes is at hand, the images count as failed until `index` finds one."""
    catalogue = collection.catalogue
    if not is_intact(collection.model):
        raise CollectionError(f"The model in {collection.model} is damaged. Restore it from a backup first.")
    theirs = "content = ? AND state = 'present'"
    places = catalogue.execute(
        f"SELECT folders.path, files.path FROM files LEFT JOIN folders ON folders.id = folder WHERE {theirs}",
        [content],
    ).fetchall()
    files = (
        Path(os.fsdecode(folder), os.fsdecode(path)) if folder else collection.original(content)
        for folder, path in places
    )
    outcomes = (encode_file(Job(collection.model, file, content, MOST_PIXELS)) for file in files)
    encoded = next((outcome for outcome in outcomes if isinstance(outcome, Content)), None)
    with catalogue.writing():
        change = "state = state" if encoded else "state = 'failed', failure = 'Its encoding was damaged.'"
        catalogue.execute("DELETE FROM contents WHERE hash = ?", [content])
        if encoded:
            contents.store(catalogue, encoded)
        catalogue.execute(f"UPDATE files SET {change} WHERE {theirs}", [content])  # any update tells readers
