"""Routes that change the collection. Each change is on disk before it is acknowledged."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response, UploadFile

from app.answers.trash import restore_image
from app.http.access import Access
from app.http.descriptions import Correction, ExternalId, UploadDescription
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import ImageId
from app.http.uploads import name_of, size_of
from app.schemas import Image
from indexer.catalogue import edits
from indexer.catalogue.trash import erase_upload
from indexer.description import Description
from indexer.errors import Outdated

router = APIRouter(route_class=GuardedRoute, tags=["Editing"])

MERGE_PATCH = "application/merge-patch+json"

_NOT_NEW: dict[int, Any] = {
    200: {"model": Image, "description": "It was there already, or replaced another."}
}
_ADDING = needs(Access.WRITE, 404, 409, upload=True, responses=_NOT_NEW)
_CORRECTING = needs(Access.WRITE, 404, 408, 409, queued=True)
_DELETING = needs(Access.WRITE, 404, 409, queued=True)

ToTrash = Annotated[
    bool, Query(description="Keep an upload for 30 days, to be restored. Without this it is erased.")
]

SkipKnown = Annotated[
    bool, Query(description="If any image has these very bytes, add nothing and answer with that one.")
]


@router.post("/api/images", status_code=201, **_ADDING)
async def add(
    call: Call,
    file: UploadFile,
    description: UploadDescription,
    response: Response,
    skip_known: SkipKnown = False,
) -> Image:
    """Add an image or video. Sending the same bytes and description again finds the first record."""
    image, response.status_code = await keep(call, file, description, replacing=False, skip_known=skip_known)
    return image


@router.put("/api/external/{external_id:path}", status_code=201, **_ADDING)
async def put(
    call: Call, external_id: ExternalId, file: UploadFile, description: UploadDescription, response: Response
) -> Image:
    """Add the image with this key, or replace it and all that was said of it. A retry does no harm."""
    if description.external_id not in (None, external_id):
        raise bad_option("`external_id` differs from the key in the address.")
    keyed = replace(description, external_id=external_id)
    image, response.status_code = await keep(call, file, keyed, replacing=True)
    return image


@router.patch("/api/images/{image_id}", **_CORRECTING)
async def correct(call: Call, image_id: ImageId, correction: Correction, request: Request) -> Image:
    """Relabel, relocate or redescribe an image. The correction outlasts what its folder or manifest says.

    Sent as application/merge-patch+json, `metadata` changes only the keys that it names.
    """
    return await _correct(call, image_id, correction, request)


@router.patch("/api/external/{external_id:path}", **_CORRECTING)
async def correct_by_key(
    call: Call, external_id: ExternalId, correction: Correction, request: Request
) -> Image:
    return await _correct(call, external_id, correction, request)


@router.delete("/api/images/{image_id}", status_code=204, **_DELETING)
async def delete(call: Call, image_id: ImageId, trash: ToTrash = False) -> None:
    """Remove an image from the collection, or an upload from the trash. A file in an indexed folder is not touched."""

    def remove() -> None:
        if trash or not erase_upload(call.collection, image_id):
            edits.delete(call.collection, image_id, trash)

    await call.workload.edit(remove)


@router.delete("/api/external/{external_id:path}", status_code=204, **_DELETING)
async def delete_by_key(call: Call, external_id: ExternalId, trash: ToTrash = False) -> None:
    await call.workload.edit(lambda: edits.delete(call.collection, external_id, trash))


@router.post("/api/images/{image_id}/restore", **needs(Access.WRITE, 404, 409, 415, queued=True))
async def restore(call: Call, image_id: ImageId) -> Image:
    """Bring an image back from the trash, with its id and corrections."""
    return await call.run(
        lambda decoder: restore_image(
            call.collection, image_id, partial(call.engine.encoder.content, decoder=decoder)
        )
    )


async def keep(
    call: Call, file: UploadFile, description: Description, replacing: bool, skip_known: bool = False
) -> tuple[Image, int]:
    """The image, and the status that says whether it is new."""
    engine = call.engine  # one for both steps: its collection takes no other model's encoding
    content = await call.run(partial(engine.encoder.content, file.file), size_of(file))
    try:
        record, is_new = await call.workload.edit(
            lambda: edits.add(
                engine.collection, file.file, name_of(file), content, description, replacing, skip_known
            )
        )
    except Outdated:
        return await keep(call, file, description, replacing, skip_known)
    return Image.of(record), 201 if is_new else 200


async def _correct(call: Call, image: int | str, correction: Correction, request: Request) -> Image:
    fields, patch = correction.fields, None
    if (
        request.headers.get("content-type", "").lower().startswith(MERGE_PATCH)
        and correction.metadata is not None
    ):
        fields, patch = tuple(it for it in fields if it != "metadata"), correction.metadata
    return Image.of(
        await call.workload.edit(
            lambda: edits.correct(call.collection, image, correction.description, fields, patch)
        )
    )
