"""Mending what `check` finds, as far as the catalogue, the model and the originals allow."""

import shutil
from pathlib import Path

from indexer.catalogue import contents, edits, originals
from indexer.catalogue.collection import Collection
from indexer.catalogue.trash import sweep
from indexer.description import Description
from indexer.durable import is_intact
from indexer.encoding.encoder import Content
from indexer.encoding.jobs import Failure, Job, encode_file
from indexer.errors import CollectionError
from indexer.maintenance import store as integrity
from indexer.maintenance.check import catalogue_damage, leftovers
from indexer.media.picture import MOST_PIXELS


def repair(collection: Collection) -> None:
    """The caller holds the index lock, and rebuilds what is derived afterwards."""
    catalogue = collection.catalogue
    catalogue.require_writable()
    if damage := catalogue_damage(catalogue):
        raise CollectionError(damage)  # writing to it could only lose more

    with collection.lock("publish"):
        for path in leftovers(collection):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
    sweep(collection)

    integrity.drop_orphans(catalogue)
    contents.release_unused(catalogue)
    for content in integrity.damaged_contents(catalogue):
        integrity.replace_content(catalogue, content, _encoded_again(collection, content))
    integrity.retry_failed_and_recount(catalogue)


def _encoded_again(collection: Collection, content: str) -> Content | None:
    """The content, encoded from any readable file that has its bytes."""
    model = collection.model
    if not is_intact(model.directory):
        raise CollectionError(f"The model in {model.directory} is damaged. Restore it from a backup first.")
    files = originals.files_with(collection, content)
    outcomes = (encode_file(Job(model, file, content, MOST_PIXELS)) for file in files)
    return next((outcome for outcome in outcomes if isinstance(outcome, Content)), None)


def adopt(collection: Collection) -> tuple[int, dict[Path, str]]:
    """Make an image of each uploaded original that has none. Returns how many, and why the others could not be."""
    adopted, refused = 0, {}
    for file in originals.unknown(collection):
        outcome = encode_file(Job(collection.model, file, pixel_budget=MOST_PIXELS))
        if isinstance(outcome, Content):
            with file.open("rb") as stream:
                edits.add(collection, stream, f"adopted-{outcome.hash[:12]}", outcome, Description())
            adopted += 1
        else:
            refused[file] = outcome.reason if isinstance(outcome, Failure) else str(outcome)
    return adopted, refused
