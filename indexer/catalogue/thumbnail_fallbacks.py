"""Contents that a conversion had to encode from their thumbnails, until their files can be read."""

from indexer.catalogue.catalogue import FIRST_MODEL, Catalogue


def mark(catalogue: Catalogue, content: str) -> None:
    """Within a transaction."""
    catalogue.execute(
        "INSERT OR IGNORE INTO thumbnail_fallbacks SELECT hash, ? FROM contents WHERE hash = ?",
        [catalogue.model_name, content],
    )


def unmark(catalogue: Catalogue, content: str) -> None:
    catalogue.execute(
        "DELETE FROM thumbnail_fallbacks WHERE content = ? AND model = ?", [content, catalogue.model_name]
    )


def is_marked(catalogue: Catalogue, content: str) -> bool:
    sql = "SELECT 1 FROM thumbnail_fallbacks WHERE content = ? AND model = ?"
    return bool(catalogue.value(sql, [content, catalogue.model_name]))


def marked(catalogue: Catalogue) -> dict[str, int]:
    """The size of each marked content, by hash."""
    if catalogue.model_name == FIRST_MODEL:
        return {}
    sql = "SELECT hash, size FROM thumbnail_fallbacks CROSS JOIN contents ON hash = content WHERE model = ?"
    return dict(catalogue.execute(sql, [catalogue.model_name]))
