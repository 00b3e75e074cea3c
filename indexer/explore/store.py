"""What a layout needs from the catalogue."""

import json

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.records import JSON_LIST


def labels(catalogue: Catalogue, image_ids: list[int]) -> dict[int, str | None]:
    """By image id. Whole records would take ten times as long."""
    return dict(
        catalogue.execute(f"SELECT id, label FROM files WHERE id IN {JSON_LIST}", [json.dumps(image_ids)])
    )
