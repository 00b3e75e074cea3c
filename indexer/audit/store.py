"""The catalogue as an audit reads it."""

import json
from collections.abc import Sequence

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.proposed import is_proposed


def pictures(catalogue: Catalogue) -> list[tuple[int, str | None]]:
    """Each content's middle frame, once for each label that people gave it, in an order as good as random."""
    return catalogue.execute(
        f"""SELECT frames.id, said FROM (
                SELECT DISTINCT content, iif({is_proposed("label")}, NULL, label) AS said
                FROM files WHERE state = 'present'
            ) AS labelled CROSS JOIN frames USING (content)
            WHERE position = (SELECT count(*) / 2 FROM frames WHERE content = labelled.content)
            ORDER BY content, said"""
    ).fetchall()


def values(catalogue: Catalogue, image_ids: Sequence[int], of_places: bool) -> dict[int, str | float | None]:
    """The label, or else the latitude, of each of these images that is still there."""
    sql = f"""SELECT id, {"lat" if of_places else "label"} FROM files
              WHERE id IN (SELECT value FROM json_each(?)) AND state = 'present'"""
    return dict(catalogue.execute(sql, [json.dumps(list(image_ids))]))
