"""All that the answers need derived from the catalogue."""

from app.geo.calibrating import CALIBRATION
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, rebuild
from indexer.explore.keeping import OVERVIEWS
from indexer.indexes.reader import INDEXES
from indexer.passes.registry import PASSES
from indexer.passes.siglip.joint_classes import JOINT_CLASSES

# In the order of building: each may use those before it.
DERIVATIONS = (
    *INDEXES,
    *(index for it in PASSES for index in it.indexes()),
    JOINT_CLASSES,
    CALIBRATION,
    OVERVIEWS,
)


def refresh(collection: Collection, threads: int = 1, afresh: bool = False) -> None:
    """Rebuild what has fallen behind. Readers carry on meanwhile."""
    rebuild(Builder(collection, threads), DERIVATIONS, afresh)
    if collection.catalogue.get("migrated"):
        with collection.catalogue.writing():
            collection.catalogue.put("migrated", False)
