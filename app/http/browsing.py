"""Routes that show what the collection holds."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.answers.duplicates import Duplicates, duplicates
from app.answers.info import info
from app.http.access import Access
from app.http.descriptions import ExternalId
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import MOST_RESULTS, Filtering, Frame, ImageId, Whole, parse_bounds
from app.schemas import Cluster, Image, ImagePage, Info, LabelCount, Labels, Map
from indexer.store import map_cells, records

MOST_LABELS = 10_000
# How long one request may spend looking for duplicates.
DUPLICATES_BUDGET_S = 2.0

router = APIRouter(route_class=GuardedRoute, tags=["Browsing"])

Limit = Annotated[int, Query(ge=1, le=MOST_RESULTS)]


@router.get("/api/images", **needs(Access.SEARCH))
def images(
    call: Call, parameters: Filtering, limit: Limit = 100, after: Whole = 0, offset: Whole = 0
) -> ImagePage:
    """In order of id. To read them all, pass each page's `next_after` as the next one's `after`."""
    filters = parameters.filters(call.caller)
    with call.catalogue.reading():
        found = records.page(call.catalogue, filters, limit + 1, offset, after)
        total = records.count(call.catalogue, filters)
    shown = [Image.of(record) for record in found[:limit]]
    call.conceal(shown)
    return ImagePage(images=shown, total=total, next_after=shown[-1].id if len(found) > limit else None)


@router.get("/api/images/{image_id}", **needs(Access.SEARCH, 404))
def image(call: Call, image_id: ImageId, frame: Frame = 0) -> Image:
    shown = Image.of(records.by_id(call.catalogue, image_id, frame))
    call.conceal([shown])
    return shown


@router.get("/api/external/{external_id:path}", **needs(Access.READ, 404))
def image_by_key(call: Call, external_id: ExternalId) -> Image:
    return Image.of(records.by_external_id(call.catalogue, external_id))


@router.get("/api/labels", **needs(Access.SEARCH))
def labels(
    call: Call, limit: Annotated[int, Query(ge=1, le=MOST_LABELS)] = 1000, offset: Whole = 0
) -> Labels:
    """The labels in use, in order, each with its number of images."""
    counts = records.label_counts(call.catalogue, limit, offset)
    return Labels(labels=[LabelCount(label=label, images=count) for label, count in counts])


@router.get("/api/map", **needs(Access.READ))
def map_clusters(
    call: Call,
    parameters: Filtering,
    bbox: Annotated[str, Query(description="`west,south,east,north`")] = "-180,-90,180,90",
    zoom: Annotated[float, Query(ge=0, le=24, description="As web maps count it.")] = 2,
) -> Map:
    """The located images in part of the map, gathered into at most about a thousand clusters."""
    catalogue, filters = call.catalogue, parameters.filters(call.caller)
    with catalogue.reading():
        return Map(
            clusters=[
                Cluster(
                    lat=cell.lat,
                    lon=cell.lon,
                    count=cell.count,
                    image=Image.of(records.by_id(catalogue, cell.image_id)),
                )
                for cell in map_cells.cells(catalogue, filters, parse_bounds(bbox), round(zoom))
            ]
        )


@router.get("/api/duplicates", **needs(Access.READ, queued=True))
async def duplicate_groups(call: Call, limit: Limit = 50, offset: Whole = 0) -> Duplicates:
    """Groups of identical files and of copies. Nothing is deleted."""
    return await call.workload.run(
        lambda _: duplicates(call.collection, limit=limit, offset=offset, budget_s=DUPLICATES_BUDGET_S)
    )


@router.get("/api/info", **needs(Access.SEARCH))
def about(call: Call) -> Info:
    found = info(call.collection)
    return found if call.may_read else found.model_copy(update={"folders": []})
