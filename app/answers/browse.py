"""The images that pass a filter, without a picture to rank them by."""

from pydantic import BaseModel, Field

from app.parsing import BadOption
from app.schemas import Image, ImagePage, MonthCount, Timeline
from indexer.catalogue import records
from indexer.catalogue.catalogue import Catalogue
from indexer.errors import NotFound
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.filters.masks import Masks
from indexer.filters.selection import Order


class Position(BaseModel):
    offset: int = Field(description="As `/api/images` takes it with `sort=-taken_at`.")


def browse(
    catalogue: Catalogue,
    masks: Masks,
    filters: Filters,
    order: Order,
    limit: int,
    offset: int = 0,
    after: int = 0,
) -> ImagePage:
    with catalogue.reading():
        if (filters, order) == (EVERYTHING, "id"):  # the catalogue's own order, which needs nothing loaded
            found, total = (
                filtered.page(catalogue, filters, limit + 1, offset, after),
                filtered.count(catalogue),
            )
        else:
            selection = masks.selection(filters)
            ids = selection.page(order, limit + 1, offset, after)
            if ids is None:
                raise BadOption(
                    f"`after` names image {after}, which is no longer in this list. Use `offset`."
                )
            found, total = records.by_ids(catalogue, ids), len(selection.ids)
    shown = [Image.of(record) for record in found[:limit]]
    return ImagePage(images=shown, total=total, next_after=shown[-1].id if len(found) > limit else None)


def timeline(catalogue: Catalogue, masks: Masks, filters: Filters) -> Timeline:
    with catalogue.reading():
        selection = masks.selection(filters)
    months = selection.months()
    return Timeline(
        months=[MonthCount(month=month, images=count) for month, count in months.items()],
        undated=len(selection.ids) - sum(months.values()),
    )


def position(catalogue: Catalogue, masks: Masks, filters: Filters, image_id: int) -> Position:
    with catalogue.reading():
        offset = masks.selection(filters).offset_of(image_id, "-taken_at")
    if offset is None:
        raise NotFound(f"Image {image_id} is not among those that pass the filters.")
    return Position(offset=offset)
