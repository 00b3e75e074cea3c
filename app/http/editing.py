"""Routes that change the collection. Each change is on disk before it is acknowledged."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response, UploadFile

from app.http.access import Access
from app.http.descriptions import Correction, ExternalId, UploadDescription
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import ImageId
from app.http.uploads import name_of, size_of
from app.schemas import Image
from indexer.description import Description
from indexer.store import edits

router = APIRouter(route_class=GuardedRoute, tags=["Editing"])

_NOT_NEW: dict[int, Any] = {
    200: {"model": Image, "description": "It was there already, or replaced another."}
}
_ADDING = needs(Access.WRITE, 404, 409, upload=True, responses=_NOT_NEW)
_CORRECTING = needs(Access.WRITE, 404, 408, 409, queued=True)
_DELETING = needs(Access.WRITE, 404, queued=True)


@router.post("/api/images", status_code=201, **_ADDING)
async def add(call: Call, file: UploadFile, description: UploadDescription, response: Response) -> Image:
    """Add an image or video. Sending the same bytes and description again finds the first record."""
    return await _keep(call, file, description, response, replacing=False)


@router.put("/api/external/{external_id:path}", status_code=201, **_ADDING)
async def put(
    call: Call, external_id: ExternalId, file: UploadFile, description: UploadDescription, response: Response
) -> Image:
    """Add the image with this key, or replace it and all that was said of it. A retry does no harm."""
    if description.external_id not in (None, external_id):
        raise bad_option("`external_id` differs from the key in the address.")
    return await _keep(call, file, replace(description, external_id=external_id), response, replacing=True)


@router.patch("/api/images/{image_id}", **_CORRECTING)
async def correct(call: Call, image_id: ImageId, correction: Correction) -> Image:
    """Relabel, relocate or redescribe an image. The correction outlasts what its folder or manifest says."""
    return await _correct(call, image_id, correction)


@router.patch("/api/external/{external_id:path}", **_CORRECTING)
async def correct_by_key(call: Call, external_id: ExternalId, correction: Correction) -> Image:
    return await _correct(call, external_id, correction)


@router.delete("/api/images/{image_id}", status_code=204, **_DELETING)
async def delete(call: Call, image_id: ImageId) -> None:
    """Remove an image from the collection for good. A file in an indexed folder is not touched."""
    await call.workload.edit(lambda: edits.delete(call.collection, image_id))


@router.delete("/api/external/{external_id:path}", status_code=204, **_DELETING)
async def delete_by_key(call: Call, external_id: ExternalId) -> None:
    await call.workload.edit(lambda: edits.delete(call.collection, external_id))


async def _keep(
    call: Call, file: UploadFile, description: Description, response: Response, replacing: bool
) -> Image:
    content = await call.workload.run(
        lambda pixel_budget: call.engine.encoder.content(file.file, pixel_budget), size_of(file)
    )
    record, is_new = await call.workload.edit(
        lambda: edits.add(call.collection, file.file, name_of(file), content, description, replacing)
    )
    response.status_code = 201 if is_new else 200
    return Image.of(record)


async def _correct(call: Call, image: int | str, correction: Correction) -> Image:
    return Image.of(
        await call.workload.edit(
            lambda: edits.correct(call.collection, image, correction.description, correction.fields)
        )
    )
