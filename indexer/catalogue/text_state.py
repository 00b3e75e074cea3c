"""Whether a collection has search by description."""

from indexer.catalogue.catalogue import Catalogue


def is_on(catalogue: Catalogue) -> bool:
    return bool(catalogue.get("text"))
