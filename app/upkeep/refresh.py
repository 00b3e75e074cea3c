"""Rebuilding what is derived from the catalogue, where it has fallen behind."""

from app.upkeep.calibrating import publish_calibration
from indexer.indexes.classes import MOST_LAG, publish_classes
from indexer.indexes.derived import Published
from indexer.indexes.pairs import publish_pairs
from indexer.indexes.publish import publish_segments
from indexer.store.collection import Collection


def refresh(collection: Collection, threads: int = 1) -> None:
    """Segments, then S3R, then the geocoder's calibration. Readers carry on meanwhile."""
    catalogue, before = collection.catalogue, Published.read(collection.catalogue)
    publish_segments(collection, threads=threads)
    publish_pairs(collection)
    published = Published.read(catalogue)
    if (
        (published.classifier and published.last_frame_id > (1 + MOST_LAG) * published.classified_to)
        or published.vocabulary != before.vocabulary
        or published.label_edits != catalogue.get("label_edits")
    ):
        publish_classes(collection)
    if published.location_edits != catalogue.get("location_edits"):
        publish_calibration(collection, threads)
