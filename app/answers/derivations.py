"""All that the answers need derived from the catalogue."""

from app.answers.calibrating import CALIBRATION
from indexer.indexes.derived import Builder, rebuild
from indexer.indexes.joint_classes import JOINT_CLASSES
from indexer.indexes.reader import INDEXES
from indexer.indexes.text_index import TEXT
from indexer.store.collection import Collection

# In the order of building: each may use those before it.
DERIVATIONS = (*INDEXES, TEXT, JOINT_CLASSES, CALIBRATION)


def refresh(collection: Collection, threads: int = 1, afresh: bool = False) -> None:
    """Rebuild what has fallen behind. Readers carry on meanwhile."""
    rebuild(Builder(collection, threads), DERIVATIONS, afresh)
    if collection.catalogue.get("migrated"):
        with collection.catalogue.writing():
            collection.catalogue.put("migrated", False)
