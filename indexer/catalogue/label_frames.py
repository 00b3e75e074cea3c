"""A few frames of one label, found in the same time however many it has."""

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.proposed import is_proposed
from models.arrays import Ints, integers

# The label's files that are drawn from. Fewer is quicker, and likelier to be one outing.
DRAWN_FROM = 1000


def sample(catalogue: Catalogue, label: str, count: int) -> Ints:
    """The first frames of up to `count` different contents, shuffled by their hashes."""
    sql = f"""SELECT group_concat(id) FROM (
                 SELECT id FROM frames WHERE position = 0 AND content IN (
                     SELECT content FROM files
                     WHERE state = 'present' AND label = ? AND NOT {is_proposed("label")} LIMIT ?
                 ) ORDER BY content LIMIT ?
             )"""
    return integers(catalogue.value(sql, [label, DRAWN_FROM, count]))
