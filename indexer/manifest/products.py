"""Shops' tables, where a row is a product with several pictures, or a product runs over several rows."""

import re
from collections.abc import Iterable, Iterator

from indexer.manifest.columns import Columns, plain_heading
from indexer.manifest.table import Cells

_HANDLES = ("handle", "urlhandle")
_OF_IMAGE = re.compile(r"image")
_OF_VARIANT = re.compile(r"^variant|^option\dvalue|price|^cost|^sku$|^barcode$|^inventory|^weight")


def is_shop_export(columns: Columns) -> bool:
    """Whether it is Shopify's or WooCommerce's, in which a product's variants share pictures."""
    plain = {*map(plain_heading, columns.headings)}
    return "path" not in columns.fields and not plain.isdisjoint((*_HANDLES, "parent"))


def with_product_cells(columns: Columns, table: Iterable[Cells]) -> Iterator[Cells]:
    """Shopify's rows, each filled in from the first row with its handle, which alone describes the product.

    A row of another variant keeps its own price and options, even where they are empty.
    """
    plain = [*map(plain_heading, columns.headings)]
    handle = next((plain.index(it) for it in _HANDLES if it in plain), None)
    if handle is None or not is_shop_export(columns):
        yield from table
        return
    of_image = {at for at, it in enumerate(plain) if _OF_IMAGE.search(it)}
    of_variant = {at for at, it in enumerate(plain) if _OF_VARIANT.search(it)} - of_image
    products: dict[str, list[str]] = {}
    for line, given in table:
        cells = given + [""] * (len(plain) - len(given))
        first = products.setdefault(cells[handle], cells) if cells[handle] else cells
        own = of_image | of_variant if any(cells[at] for at in of_variant) else of_image
        yield (
            line,
            [cell or ("" if at in own or at >= len(plain) else first[at]) for at, cell in enumerate(cells)],
        )
