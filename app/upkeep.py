"""Rebuilding what is derived from the catalogue, where it has fallen behind."""

from app.calibrating import publish_calibration
from indexer.classes import publish_classes
from indexer.collection import Collection
from indexer.derived import Published
from indexer.publish import publish_segments


def refresh(collection: Collection, threads: int = 1) -> None:
    """Segments, then S3R, then the geocoder's calibration. Readers carry on meanwhile."""
    catalogue, before = collection.catalogue, Published.read(collection.catalogue)
    publish_segments(collection, threads=threads)
    published = Published.read(catalogue)
    unclassified = published.classifier is not None and published.classified_to < published.last_frame
    if (
        unclassified
        or published.vocabulary != before.vocabulary
        or published.label_edits != catalogue.get("label_edits")
    ):
        publish_classes(collection)
    if published.location_edits != catalogue.get("location_edits"):
        publish_calibration(collection, threads)
