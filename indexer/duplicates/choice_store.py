"""What people have chosen for their groups of duplicates: which file to keep, or that they are not copies."""

import json
from collections.abc import Sequence

from indexer.catalogue import records
from indexer.catalogue.catalogue import Catalogue

Choices = dict[int, int | None]
"""By image id, the image to keep in its place, which may be itself. None where it is not a copy."""


def choices(catalogue: Catalogue) -> Choices:
    """Those whose files are still what they were."""
    sql = """SELECT file, keeper FROM copy_choices CROSS JOIN files ON id = file
             WHERE files.content = copy_choices.content"""
    return dict(catalogue.execute(sql))


def choose(catalogue: Catalogue, image_ids: Sequence[int], keeper: int | None) -> None:
    with catalogue.writing():
        for image_id in image_ids:
            content = records.by_id(catalogue, image_id).content
            catalogue.execute("REPLACE INTO copy_choices VALUES (?, ?, ?)", [image_id, content, keeper])


def withdraw(catalogue: Catalogue, image_ids: Sequence[int]) -> None:
    with catalogue.writing():
        sql = "DELETE FROM copy_choices WHERE file IN (SELECT value FROM json_each(?))"
        catalogue.execute(sql, [json.dumps(list(image_ids))])
