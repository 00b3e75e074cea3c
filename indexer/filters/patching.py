"""One correction for every image that passes a filter, such as all the pictures of a product."""

from collections.abc import Mapping
from dataclasses import replace

from indexer.catalogue import edits, records
from indexer.catalogue.collection import Collection
from indexer.description import MOST_METADATA_BYTES, Description, metadata_bytes
from indexer.errors import Conflict
from indexer.filters import store
from indexer.filters.conditions import AllOf
from indexer.filters.filters import EVERYTHING, Filters

# They are changed in one transaction, which other writers wait for.
MOST_IMAGES = 10_000


def selects_everything(filters: Filters) -> bool:
    """Whether no filter is set, as when a caller's variable was empty."""
    return replace(filters, metadata=tuple(it for it in filters.metadata if it != AllOf(()))) == EVERYTHING


def patch_images(
    collection: Collection,
    filters: Filters,
    description: Description,
    fields: tuple[str, ...],
    metadata_patch: Mapping[str, str | None],
) -> list[int]:
    """Set the `fields`, and set or remove metadata keys, for all the images or for none. Returns their ids."""
    catalogue = collection.catalogue
    with edits.editing(collection):
        ids = [it.id for it in store.page(catalogue, filters, MOST_IMAGES + 1)]
        if len(ids) > MOST_IMAGES:
            raise Conflict(f"More than the limit of {MOST_IMAGES:,} images pass these filters.")
        for image_id in ids:
            edits.write_correction(collection, image_id, description, fields, metadata_patch)
        for image in records.by_ids(catalogue, ids) if metadata_patch else ():
            if metadata_bytes(image.metadata) > MOST_METADATA_BYTES:
                raise Conflict(
                    f"Image {image.id}'s metadata would pass the limit of {MOST_METADATA_BYTES:,} bytes."
                )
    return ids
