"""The catalogue as an audit reads it."""

from indexer.store.catalogue import Catalogue
from indexer.store.proposed import is_proposed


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
