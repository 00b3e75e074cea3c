"""Routes that give pixels: thumbnails, previews and originals."""

from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Response, UploadFile

from app.answers.engine import QUERY_FRAMES
from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.originals import OriginalResponse, OutOfReach, anonymous_name, open_original
from app.http.parameters import Frame, ImageId, QueryFrame
from app.http.uploads import at_frame, size_of
from indexer.catalogue import contents, records, trash
from indexer.catalogue.records import Record
from indexer.errors import NotFound
from indexer.media import MediaError, read_media, read_picture, to_jpeg
from indexer.media.decoder import Decoder
from indexer.names import readable

PREVIEW_SIDE = 1600
PREVIEW_QUALITY = 85

router = APIRouter(route_class=GuardedRoute, tags=["Pictures"], default_response_class=Response)

_JPEG: dict[int, Any] = {
    200: {"description": "Upright, in sRGB, with no metadata.", "content": {"image/jpeg": {}}}
}
_ORIGINAL: dict[int, Any] = {
    200: {"description": "The file as it was indexed.", "content": {"*/*": {}}},
    206: {"description": "The part that the Range header asked for.", "content": {"*/*": {}}},
}


@router.get("/api/images/{image_id}/thumbnail", **needs(Access.SEARCH, 404, responses=_JPEG))
def thumbnail(call: Call, image_id: ImageId, frame: Frame = 0, v: str = "") -> Response:
    """At most 320 pixels a side. With the `v` that `thumbnail_url` has, a browser may keep it for a day."""
    record = records.by_id(call.catalogue, image_id, frame)
    keep = {"Cache-Control": "private, max-age=86400"} if v and record.content.startswith(v) else None
    return Response(_thumbnail(call, record), headers=keep, media_type="image/jpeg")


@router.get("/api/trash/{image_id}/thumbnail", **needs(Access.READ, 404, responses=_JPEG))
def deleted_thumbnail(call: Call, image_id: ImageId) -> Response:
    call.caller.require_known("The trash")
    frame_id = trash.find(call.catalogue, image_id).frame_id
    if jpeg := contents.thumbnail(call.catalogue, frame_id or 0):
        return Response(jpeg, media_type="image/jpeg")
    raise NotFound(f"Image {image_id} has no thumbnail until it is restored.")


@router.get("/api/images/{image_id}/preview", **needs(Access.SEARCH, 404, queued=True, responses=_JPEG))
async def preview(call: Call, image_id: ImageId, frame: Frame = 0) -> Response:
    """At most 1,600 pixels a side. It is the thumbnail where the original is out of reach.

    X-Original then says why: `private`, `missing`, `changed` or `unreadable`.
    """

    def draw(decoder: Decoder) -> Response:
        record, why = records.by_id(call.catalogue, image_id, frame), "private"
        if call.may_read or call.caller.share:
            try:
                return Response(draw_preview(call, record, decoder), 200, None, "image/jpeg")
            except OutOfReach as error:
                why = error.why
            except (MediaError, OSError):
                why = "unreadable"
        return Response(_thumbnail(call, record), 200, {"X-Original": why}, "image/jpeg")

    return await call.run(draw)


@router.get("/api/images/{image_id}/file", **needs(Access.READ, 404, 416, responses=_ORIGINAL))
def original(call: Call, image_id: ImageId) -> Response:
    """The original, byte for byte."""
    record = records.by_id(call.catalogue, image_id)
    name = PurePosixPath(readable(record.path)).name if call.may_read else anonymous_name(record)
    return OriginalResponse(open_original(call.collection, record), name)


@router.post("/api/preview", **needs(Access.SEARCH, upload=True, responses=_JPEG))
async def preview_upload(call: Call, file: UploadFile, frame: QueryFrame = None) -> Response:
    """An upload in a form that any browser shows. X-Width and X-Height are the upright original's size."""

    def draw(decoder: Decoder) -> Response:
        most = 1 if frame is None else QUERY_FRAMES
        picture = at_frame(decoder(read_media, file.file, PREVIEW_SIDE, most_frames=most).pictures, frame)
        size = {"X-Width": str(picture.width), "X-Height": str(picture.height)}
        return Response(to_jpeg(picture.pixels, PREVIEW_SIDE, PREVIEW_QUALITY), 200, size, "image/jpeg")

    return await call.run(draw, size_of(file))


def draw_preview(call: Call, record: Record, decoder: Decoder) -> bytes:
    with open_original(call.collection, record) as file:
        picture = decoder(read_picture, file, PREVIEW_SIDE, page=record.frame, time_s=record.time_s)
    return to_jpeg(picture.pixels, PREVIEW_SIDE, PREVIEW_QUALITY)


def _thumbnail(call: Call, record: Record) -> bytes:
    if jpeg := contents.thumbnail(call.catalogue, record.frame_id):
        return jpeg
    raise NotFound(f"Image {record.id} has just been deleted.")
