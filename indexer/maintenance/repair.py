"""Mending what `check` finds, as far as the catalogue, the model and the originals allow."""

import shutil

from indexer.durable import is_intact
from indexer.encoding.encoder import Content
from indexer.encoding.jobs import Job, encode_file
from indexer.errors import CollectionError
from indexer.maintenance.check import catalogue_damage, leftovers
from indexer.media.picture import MOST_PIXELS
from indexer.store import contents, integrity
from indexer.store.collection import Collection
from indexer.store.edits import sweep


def repair(collection: Collection) -> None:
    """The caller holds the index lock, and rebuilds what is derived afterwards."""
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
    for content in integrity.damaged_contents(catalogue):
        integrity.replace_content(catalogue, content, _encoded_again(collection, content))
    integrity.retry_failed_and_recount(catalogue)


def _encoded_again(collection: Collection, content: str) -> Content | None:
    """From any file with these bytes that is at hand."""
    model = collection.model
    if not is_intact(model.directory):
        raise CollectionError(f"The model in {model.directory} is damaged. Restore it from a backup first.")
    files = integrity.files_with(collection, content)
    outcomes = (encode_file(Job(model, file, content, MOST_PIXELS)) for file in files)
    return next((outcome for outcome in outcomes if isinstance(outcome, Content)), None)
