"""Routes that show what the collection holds."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.answers.browse import Position, browse, position, timeline
from app.answers.info import info
from app.answers.trash import list_trash
from app.http.access import Access
from app.http.descriptions import ExternalId
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import MOST_RESULTS, ExampleId, Filtering, Frame, ImageId, Paging, Whole
from app.schemas import (
    FolderCount,
    Folders,
    Image,
    ImagePage,
    Images,
    Info,
    LabelCount,
    Labels,
    PlaceCount,
    Places,
    TagCount,
    Tags,
    Timeline,
    Trash,
)
from indexer.catalogue import records
from indexer.filters.store import label_counts, place_counts, subfolder_counts, tag_counts
from indexer.names import readable

MOST_LABELS = 10_000

router = APIRouter(route_class=GuardedRoute, tags=["Browsing"])

Limit = Annotated[int, Query(ge=1, le=MOST_RESULTS)]
NameLimit = Annotated[int, Query(ge=1, le=MOST_LABELS)]


@router.get("/api/images", **needs(Access.SEARCH))
def images(call: Call, parameters: Paging) -> ImagePage:
    """To read them all, pass each page's `next_after` as the next one's `after`."""
    if parameters.sort != "id" and not call.caller.share:
        call.caller.require(Access.READ, "Sorting by date")
    place = parameters.limit, parameters.offset, parameters.after
    page = browse(call.catalogue, call.masks, parameters.filters(call.caller), parameters.sort, *place)
    call.conceal(page.images)
    return page


@router.get("/api/batch/images", **needs(Access.READ))
def images_by_id(
    call: Call, ids: Annotated[list[ExampleId], Query(alias="id", max_length=MOST_RESULTS)]
) -> Images:
    """The images with these ids, in this order. Those that are gone are left out."""
    return Images(images=[Image.of(it) for it in records.by_ids(call.catalogue, ids)])


@router.get("/api/timeline", **needs(Access.READ))
def months(call: Call, parameters: Filtering) -> Timeline:
    """How many images were taken in each month."""
    return timeline(call.catalogue, call.masks, parameters.filters(call.caller))


@router.get("/api/timeline/{image_id}", **needs(Access.READ, 404))
def place_in_timeline(call: Call, image_id: ImageId, parameters: Filtering) -> Position:
    """Where an image stands among those that pass the filters, newest first."""
    return position(call.catalogue, call.masks, parameters.filters(call.caller), image_id)


@router.get("/api/images/{image_id}", **needs(Access.SEARCH, 404))
def image(call: Call, image_id: ImageId, frame: Frame = 0) -> Image:
    shown = Image.of(records.by_id(call.catalogue, image_id, frame))
    call.conceal([shown])
    return shown


@router.get("/api/external/{external_id:path}", **needs(Access.READ, 404))
def image_by_key(call: Call, external_id: ExternalId) -> Image:
    return Image.of(records.by_external_id(call.catalogue, external_id))


@router.get("/api/labels", **needs(Access.SEARCH))
def labels(call: Call, parameters: Filtering, limit: NameLimit = 1000, offset: Whole = 0) -> Labels:
    """The labels in use, in order, each with its number of images that pass the filters."""
    filters = parameters.filters(call.caller)
    if private := call.caller.private_labels:
        counts = [it for it in label_counts(call.catalogue, filters) if it[0] not in private][
            offset : offset + limit
        ]
    else:
        counts = label_counts(call.catalogue, filters, limit, offset)
    return Labels(labels=[LabelCount(label=label, images=count) for label, count in counts])


@router.get("/api/tags", **needs(Access.READ))
def tags(call: Call, parameters: Filtering, limit: NameLimit = 1000, offset: Whole = 0) -> Tags:
    """The tags in use, in order, each with its number of images."""
    counts = tag_counts(call.catalogue, parameters.filters(call.caller), limit, offset)
    return Tags(tags=[TagCount(tag=tag, images=count) for tag, count in counts])


@router.get("/api/places", **needs(Access.READ))
def places(call: Call, parameters: Filtering, limit: NameLimit = 1000, offset: Whole = 0) -> Places:
    """The towns that images were taken in or near, in order, each with its number of images."""
    counts = place_counts(call.catalogue, parameters.filters(call.caller), limit, offset)
    return Places(places=[PlaceCount(place=place, images=count) for place, count in counts])


@router.get("/api/folders", **needs(Access.READ))
def folders(call: Call, parameters: Filtering, limit: NameLimit = 1000, offset: Whole = 0) -> Folders:
    """The subfolders, in order, each with the number of images in or below it."""
    counts = subfolder_counts(call.catalogue, parameters.filters(call.caller))[offset : offset + limit]
    return Folders(folders=[FolderCount(folder=readable(path), images=count) for path, count in counts])


@router.get("/api/trash", **needs(Access.READ))
def deleted_images(call: Call, limit: Limit = 100, offset: Whole = 0) -> Trash:
    """The deleted images that can be restored."""
    call.caller.require_known("The trash")
    return list_trash(call.catalogue, limit, offset)


@router.get("/api/info", **needs(Access.SEARCH))
def about(call: Call) -> Info:
    found = info(call.collection)
    if not call.may_read:
        found.folders, found.labels = [], max(0, found.labels - len(call.caller.private_labels))
    return found
