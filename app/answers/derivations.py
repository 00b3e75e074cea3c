"""All that the answers need derived from the catalogue."""

from app.geo.calibrating import CALIBRATION
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, published, rebuild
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
    _end_migration(collection.catalogue)


def rebuild_after_migration(collection: Collection, threads: int) -> None:
    """Rebuild the pieces that a migration has dropped. Those that it has only outdated serve until a `refresh`."""
    if collection.catalogue.get("migrated"):
        kept = published(collection.catalogue)
        rebuild(Builder(collection, threads), [it for it in DERIVATIONS if it.kind not in kept])
        _end_migration(collection.catalogue)


def _end_migration(catalogue: Catalogue) -> None:
    if catalogue.get("migrated"):
        with catalogue.writing():
            catalogue.put("migrated", False)
